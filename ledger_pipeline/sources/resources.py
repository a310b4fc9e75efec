"""Which names of a cluster's resources look like accelerators, so that none passes for zero."""

# Both are searched for in a name in lower case, by DuckDB and by Prometheus.
ACCELERATOR = (
    r"gpu|nvidia|cuda|rocm|gaudi|habana|neuron|trainium|inferentia|ascend|accel|tesla|[rg]tx"
    r"|[1-7]g[._]\d+gb|(^|[^a-z0-9])n?(mig|[tnxhi]pu|dcu|mlu|g?[abhv]\d{2,3}[a-z]?|[kpl][1-9]0{0,2}s?"
    r"|t4|mi\d{2,3}[ax]?)s?($|[^a-z])"
)
_NO_DEVICE = (
    r"util|type|model|mode$|arch|driver|version|clock|power"
    r"|network|rdma|roce_|roce$|sriov|nics?$|hostdev|mlnx"
)


def looks_like_accelerator_sql(name: str) -> str:
    return (
        f"(regexp_matches({name}, '{ACCELERATOR}') and not regexp_matches({name}, '{_NO_DEVICE}'))"
    )
