"""A real Slurm with accounting and pretend GPUs.

slurmdbd listens on every address whatever it is told, so all of it runs in a network namespace
that has only loopback.
"""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

NODES = {"gpu01": ("a100", 8), "gpu02": ("v100", 4)}

SLURM_CONF = """
ClusterName=lab
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=2
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/slurmd-%n.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
GresTypes=gpu
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={folder}/munge.socket
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100
{nodes}
PartitionName=gpu Nodes=ALL Default=YES State=UP
"""
SLURMDBD_CONF = """
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
DbdHost=localhost
DbdAddr=127.0.0.1
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=3306
StorageUser=slurm
StoragePass=only-for-this-test
StorageLoc=slurm_acct_db
"""
GRANT = """
create user slurm@'127.0.0.1' identified by 'only-for-this-test';
grant all on slurm_acct_db.* to slurm@'127.0.0.1';
"""


def wait_until(is_done, what, seconds=180):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(subprocess.CalledProcessError):
            if is_done():
                return
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.3)


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.prefix = folder, stack, []

    def call(self, *words):
        command = [*self.prefix, *map(str, words)]
        return subprocess.run(
            command, check=True, capture_output=True, text=True, timeout=180, cwd=self.folder
        ).stdout.strip()

    def submit(self, seconds, *options):
        common = ("--parsable", "--output=/dev/null", "--mem=100", "--wrap", f"sleep {seconds}")
        return self.call("sbatch", *options, *common)

    def serve(self, *words):
        log = self.stack.enter_context((self.folder / f"{words[0]}.log").open("ab"))
        process = subprocess.Popen([*self.prefix, *map(str, words)], stdout=log, stderr=log)
        self.stack.callback(_stop, process)
        return process

    def enter_namespace(self):
        holder = self.serve("unshare", "--net", "sleep", "infinity")
        theirs, ours = Path(f"/proc/{holder.pid}/ns/net"), Path("/proc/self/ns/net")
        wait_until(lambda: theirs.readlink() != ours.readlink(), "the namespace")
        self.prefix = ["nsenter", f"--net={theirs}", "env", f"SLURM_CONF={self.folder}/slurm.conf"]
        self.call("ip", "link", "set", "lo", "up")
        # With 127.0.0.1 alone, slurmdbd cannot resolve the address to listen on.
        self.call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")

    def configure(self):
        folder, host = self.folder, socket.gethostname().partition(".")[0]
        nodes, gres = [], ["AutoDetect=off"]
        for port, (name, (model, count)) in enumerate(NODES.items(), 17001):
            nodes.append(
                f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=16 "
                f"RealMemory=64000 Gres=gpu:{model}:{count}"
            )
            gres.append(f"NodeName={name} Name=gpu Type={model} File={folder}/g[0-{count - 1}]")
            for index in range(count):
                (folder / f"g{index}").touch()
        settings = SLURM_CONF.format(folder=folder, host=host, nodes="\n".join(nodes))
        (folder / "slurm.conf").write_text(settings)
        (folder / "gres.conf").write_text("\n".join(gres) + "\n")
        (folder / "slurmdbd.conf").write_text(SLURMDBD_CONF.format(folder=folder))
        (folder / "slurmdbd.conf").chmod(0o600)

    def start_accounting(self):
        folder = self.folder
        self.call("mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        data = ("--no-defaults", "--user=root", f"--datadir={folder}/database")
        local = f"--socket={folder}/database.socket"
        self.call("mariadb-install-db", *data)
        self.serve("mariadbd", *data, local, "--bind-address=127.0.0.1", "--skip-name-resolve")
        wait_until(
            lambda: self.call("mariadb", "--no-defaults", local, "-e", "select 1"), "MariaDB"
        )
        self.call("mariadb", "--no-defaults", local, "-e", GRANT)
        self.serve("slurmdbd", "-D")
        wait_until(lambda: self.call("sacctmgr", "list", "cluster"), "slurmdbd")
        self.call("sacctmgr", "-i", "add", "cluster", "lab")
        self.call("sacctmgr", "-i", "add", "account", "vision,speech")
        self.call("sacctmgr", "-i", "add", "user", "root", "account=vision,speech")

    def start_scheduler(self):
        self.serve("slurmctld", "-D")
        for name in NODES:
            self.serve("slurmd", "-D", "-N", name)
        idle = ["idle"] * len(NODES)
        wait_until(lambda: self.call("sinfo", "-hN", "-o", "%t").split() == idle, "idle nodes")
        self.stack.callback(self.drain)

    def drain(self):
        self.call("scancel", "--partition=gpu")
        wait_until(lambda: not self.call("squeue", "-h"), "an empty queue")


def _stop(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextmanager
def running_cluster(folder):
    with ExitStack() as stack:
        cluster = Cluster(folder, stack)
        cluster.configure()
        cluster.enter_namespace()
        cluster.start_accounting()
        cluster.start_scheduler()
        yield cluster
