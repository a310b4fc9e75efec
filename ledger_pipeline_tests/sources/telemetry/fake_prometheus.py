"""A stand-in for Prometheus on loopback, which knows only the queries that the readers make.

The integration tests run the same scenarios against the real server.
"""

import json
import re
import threading
from bisect import bisect_left, bisect_right
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CUT_REPLY = b'{"status": "succ'
_TEST = re.compile(r'(\w+)(=~|!=|=)("(?:[^"\\]|\\.)*")')


class FakePrometheus:
    def __init__(self):
        self.series, self.requests, self.canned = [], [], []
        self.version, self.most_samples, self.kept_since = 2, 10**9, 0
        self.retention, self.warnings, self.authorization = None, [], None
        self.longest_query = 16_384
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def load(self, series):
        self.series = list(series)

    def stall(self):
        """Keep the port open, but answer nothing more."""
        self._server.shutdown()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, endpoint, ask, authorization):
        self.requests.append((endpoint, ask))
        if self.authorization not in (None, authorization):
            return 401, {"error": f"{authorization} is not allowed"}
        if endpoint == "status/runtimeinfo":
            return (
                (200, _success({"storageRetention": self.retention}))
                if self.retention
                else (404, {})
            )
        if endpoint == "label/__name__/values":
            found = self._select(ask["match[]"], float(ask["start"]), float(ask["end"]))
            return 200, _success(sorted({labels["__name__"] for labels, _ in found}))
        if len(ask["query"]) > self.longest_query:
            return 422, {"error": "too long query"}
        if self.canned:
            return self.canned.pop(0)
        found = self._instant(ask) if endpoint == "query" else self._stepped(ask)
        if sum(len(one.get("values", "1")) for one in found) > self.most_samples:
            return 422, {"error": "query processing would load too many samples into memory"}
        return 200, _success({"result": found}) | (
            {"warnings": self.warnings} if self.warnings else {}
        )

    def _select(self, selector, start, end):
        name, _, tests = selector.partition("{")
        for labels, points in self.series:
            if labels["__name__"] == name and all(_meets(labels, *t) for t in _TEST.findall(tests)):
                find = bisect_left if self.version == 2 else bisect_right
                first = find(points, max(start, self.kept_since), key=lambda point: point[0])
                if inside := points[first : bisect_right(points, end, key=lambda point: point[0])]:
                    yield labels, inside

    def _instant(self, ask):
        parts = re.fullmatch(r"(max_over_time\()?(.*)\[(\d+)s\]\)?", ask["query"])
        end = float(ask["time"])
        return [
            {"metric": labels, "value": [end, str(max(value for _, value in points))]}
            if parts[1]
            else {"metric": labels, "values": [[at, str(value)] for at, value in points]}
            for labels, points in self._select(parts[2], end - int(parts[3]), end)
        ]

    def _stepped(self, ask):
        start, end, step = (int(float(ask[name])) for name in ("start", "end", "step"))
        selectors = [part[len("count(") : -1] for part in ask["query"].split(" or ")]
        values = [
            [at, "1"]
            for at in range(start, end + 1, step)
            if any(any(self._select(selector, at - 300, at)) for selector in selectors)
        ]
        return [{"metric": {}, "values": values}] if values else []


def _success(data):
    return {"status": "success", "data": data}


def _meets(labels, name, operator, quoted):
    value, wanted = labels.get(name, ""), json.loads(quoted)
    return (
        re.fullmatch(wanted, value) if operator == "=~" else (value == wanted) == (operator == "=")
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, body = self.server.fake.answer(
            address.path.removeprefix("/api/v1/"),
            dict(parse_qsl(address.query + form)),
            self.headers.get("Authorization"),
        )
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content) + (content == CUT_REPLY)))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass
