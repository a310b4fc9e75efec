"""moto's S3 server, behind a layer that records requests and can spoil them."""

import logging
from collections import Counter

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends

ACCESS_KEY = "AKIAMADEUPFORTESTING"
SECRET_KEY = "made-up-secret-for-testing"


class Bucket:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.moto = create_backend_app("s3")
        s3_backends[DEFAULT_ACCOUNT_ID]["aws"].reset()
        self.backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self.backend.create_bucket("bills", "us-east-1")
        self.downloads, self.listings = [], 0
        self.refusals = {}
        """By key, or "" for listings: the status and code to answer with."""
        self.cuts = Counter()
        """By key: how many downloads stop half-way."""
        self.before = {}
        """By key: what happens, once, just before it is downloaded."""

    def put(self, files):
        for key, content in files.items():
            self.backend.put_object(
                "bills", key, content if isinstance(content, bytes) else content.encode()
            )

    def __call__(self, request, start_response):
        key = request["PATH_INFO"].lstrip("/").partition("/")[2]
        if key in self.refusals:
            return self._refuse(*self.refusals[key], request, start_response)
        if key:
            self.downloads.append(key)
            self.before.pop(key, lambda: None)()
        else:
            self.listings += 1
        body = b"".join(self.moto(request, start_response))
        if self.cuts[key]:
            self.cuts[key] -= 1
            return [body[: len(body) // 2]]
        return [body]

    def _refuse(self, status, code, request, start_response):
        """Like S3's own refusals, this one quotes the request's credentials."""
        start_response(f"{status} Refused", [("Content-Type", "application/xml")])
        message = request["HTTP_AUTHORIZATION"]
        return [f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()]
