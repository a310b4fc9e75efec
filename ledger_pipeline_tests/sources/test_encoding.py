"""Every reader of text honours `encoding`, on synthetic files whose code page cannot be told."""

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline_tests.sources.bills.synthetic import as_csv, azure, cur, focus
from ledger_pipeline_tests.sources.gcp.exports import flattened, line
from ledger_pipeline_tests.sources.schedulers.logs import job, sacct
from ledger_pipeline_tests.sources.telemetry.traces import HEADER, log_lines

NAME = "Dvořák"  # The same bytes are Dvoøák in Windows-1252.
FILES = {
    "sheet": f'Date,Project,Node,Hours,Spend\n2026-03-02,{NAME},"rented, GPU node",1 (wall-clock),2\n',
    "aws-cur": as_csv([cur(f"BoxUsage:p5.48xlarge {NAME}", 1, 2)]).decode(),
    "azure-cost": as_csv([azure("NC6", 1, 2, ResourceLocation=NAME)]).decode(),
    "focus": as_csv([focus("Other", f"{NAME} GPU", 1, 2)]).decode(),
    "gcp-billing": flattened([line("2026-03-02T00:00", f"Nvidia L4 GPU running in {NAME}")]),
    "slurm": sacct(job(1, "2026-03-02T00:00:00", account=NAME)),
    "pbs": f"03/02/2026 01:00:00;E;1.head;account={NAME} start=1772409600 end=1772413200 "
    "Resource_List.ngpus=1 Exit_status=0\n",
    "nvidia-smi": HEADER + "".join(log_lines("2026-03-02T00:00", 2, 50)).replace("NVIDIA", NAME),
}


def configure(lab, kind, more=""):
    source = f"{{kind: {kind}, path: in{more}}}"
    lab.write("ledger.yaml", f"fleet: lab\nstart: 2026-03\nsources:\n  one: {source}\n")
    return lab.ledger


def facts(ledger):
    with open_collection(ledger, ledger.journal(), "one") as collection:
        reader_for(collection.source.kind).collect(collection)
        queries = (f"select columns(*)::varchar from offered_{name}" for name in collection.tables)
        return str([collection.db.execute(query).fetchall() for query in queries])


@pytest.mark.parametrize("kind", FILES)
def test_a_source_is_read_in_its_encoding(lab, kind):
    lab.write("in/file", FILES[kind].encode("cp1250"))
    assert NAME not in facts(configure(lab, kind))
    assert NAME in facts(configure(lab, kind, ", encoding: Windows-1250"))


@pytest.mark.parametrize("kind", FILES)
def test_taking_a_file_for_windows_1252_is_said_until_it_is_settled(lab, kind):
    def warnings(more):
        ledger = configure(lab, kind, more)
        with open_collection(ledger, ledger.journal(), "one") as collection:
            reader_for(kind).collect(collection)
            return [said for said in collection.warnings if "Windows-1252" in said]

    lab.write("in/file", FILES[kind].encode("cp1250"))
    (said,) = warnings("")
    assert said.startswith("in/file is not UTF-8") and "Dvoøák" in said
    assert warnings(", encoding: windows-1252") == []
    lab.write("in/file", FILES[kind])
    assert warnings("") == []


@pytest.mark.parametrize("name", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(lab, name):
    with pytest.raises(LedgerError, match=f"'{name}' is not a text encoding"):
        assert configure(lab, "sheet", f", encoding: {name}").settings


def test_an_unset_encoding_is_not_journalled(lab):
    assert "encoding" not in configure(lab, "sheet").settings.sources["one"].figure_settings()


@pytest.mark.parametrize("kind", ["slurm", "pbs", "nvidia-smi"])
def test_a_stray_byte_does_not_spoil_a_log(lab, kind):
    lab.write("in/file", FILES[kind].encode().replace(NAME.encode(), NAME.encode() + b"\x81"))
    assert NAME in facts(configure(lab, kind, ", encoding: utf-8"))


@pytest.mark.parametrize("kind", ["sheet", "aws-cur", "gcp-billing"])
@pytest.mark.parametrize("setting", ["", ", encoding: utf-8"])
def test_a_stray_byte_in_a_sheet_or_bill_is_refused(lab, kind, setting):
    lab.write("in/file", FILES[kind].encode().replace(NAME.encode(), b"\x81"))
    with pytest.raises(LedgerError, match=r"in/file: is not .*`encoding`"):
        facts(configure(lab, kind, setting))
