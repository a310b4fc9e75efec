"""The answer of `queue` as a document."""

from collections.abc import Iterator

from ledger_pipeline.planning.queue.answer import Size
from ledger_pipeline.planning.queue.picture import sizes_figure
from ledger_pipeline.planning.queue.wording import QueueWording, name_of
from ledger_pipeline.planning.queue.workload import Waits
from ledger_pipeline.render import display
from ledger_pipeline.render.display import duration
from ledger_pipeline.render.document import Bullet, Document, Heading, Part, Table


def queue_document(words: QueueWording, stamp: str, is_page: bool = False) -> Document:
    title = f"The queue of {name_of(words.answer.study.cluster)} on other sizes"
    return Document(list(_parts(words, is_page)), title, stamp)


def _parts(words: QueueWording, is_page: bool) -> Iterator[Part]:
    yield " ".join(words.verdict())
    if is_page:
        yield sizes_figure(words)
    yield Heading(f"Waits of {display.counted(words.answer.study.observed.jobs, 'job')}")
    yield _waits(words)
    if words.costs:
        yield Heading("Cost a month")
        yield cost_table(words)
    yield Heading("How far to trust this")
    yield words.calibration
    yield from map(Bullet, words.notes())


def _label(words: QueueWording, size: Size) -> str:
    is_today = size.devices == words.answer.study.size_today
    return display.figure(size.devices) + " (today)" * is_today


def _waits(words: QueueWording) -> Table:
    observed, sizes = words.answer.study.observed, words.answer.sizes.values()

    def cells(waits: Waits) -> list[str]:
        mean, p95 = duration(waits.mean_wait_seconds), duration(waits.p95_wait_seconds)
        return [display.percent(waits.utilisation), mean, p95]

    headings = ["Devices", "Held", "Mean", "p95", "Scaled mean", "Scaled p95", "Too large"]
    rows = [[f"{display.figure(observed.devices)} (observed)", *cells(observed), "", "", ""]]
    for size in sizes:
        scaled = [duration(size.scaled_mean), duration(size.scaled_p95)]
        too_large = f"{size.replayed.jobs_too_large:,}"
        rows.append([_label(words, size), *cells(size.replayed), *scaled, too_large])
    if any(size.replayed.jobs_too_large for size in sizes):
        return Table(headings, rows, footnote="The waits leave out jobs too large for a size.")
    return Table(headings[:-1], [row[:-1] for row in rows])


def cost_table(words: QueueWording) -> Table:
    sizes, prices = words.answer.sizes.values(), words.answer.prices
    columns = {
        "Devices": [_label(words, size) for size in sizes],
        "Scaled p95": [duration(size.scaled_p95) for size in sizes],
    }
    if prices.contracts:
        columns["Added devices"] = [
            words.money(size.added_cost) + (f" ({size.addition.offer})" if size.addition else "")
            for size in sizes
        ]
    if prices.on_demand_rate:
        columns["Renting the overflow"] = [words.money(size.overflow_cost) for size in sizes]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), footnote=words.costs)
