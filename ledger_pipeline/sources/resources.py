"""Which names of a cluster's resources look like accelerators, so that none passes for zero."""

import re
from collections.abc import Mapping
from decimal import Decimal

NO_NAME = r"[^\s\S]"
# Both are searched for in a name in lower case, by DuckDB and by Prometheus.
ACCELERATOR = (
    r"gpu|nvidia|cuda|rocm|gaudi|habana|neuron|trainium|inferentia|ascend|accel|tesla|[rg]tx"
    r"|[1-7]g[._]\d+gb|(^|[^a-z0-9])n?(mig|[tnxhi]pu|dcu|mlu|g?[abhv]\d{2,3}[a-z]?|[kpl][1-9]0{0,2}s?"
    r"|t4|mi\d{2,3}[ax]?)s?($|[^a-z])"
)
# A property of a device follows its name: `gpu_arch` is one, and `research_gpu` is not.
_NO_DEVICE = (
    rf"({ACCELERATOR})(.*[^a-z])?(util|type|model|mode$|arch|driver|version|clock|power)"
    r"|network|rdma|roce_|roce$|sriov|nics?$|hostdev|mlnx"
)


def declared_pattern(gpus_per_unit: Mapping[str, Decimal] | None) -> str:
    """The names that this setting counts, whatever their punctuation."""
    counted = (name.lower() for name, gpus in (gpus_per_unit or {}).items() if gpus)
    names = (re.sub("^gres/|[^a-z0-9]", "", name) for name in counted)
    return "|".join("[-_./]*".join(name) for name in names if name) or NO_NAME


def looks_like_accelerator_sql(name: str, declared: str = NO_NAME) -> str:
    return f"""(regexp_full_match({name}, '{declared}')
        or (regexp_matches({name}, '{ACCELERATOR}') and not regexp_matches({name}, '{_NO_DEVICE}')))"""
