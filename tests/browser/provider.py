"""The smallest OpenID Connect provider: it signs in whatever address is typed.

It says that the address is verified, unless that begins with "unverified".
"""

import json
import sys
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

ISSUER = "http://127.0.0.1:9400"
KEY = RSAKey.generate_key(2048, auto_kid=True)
METADATA = {
    "issuer": ISSUER,
    "authorization_endpoint": f"{ISSUER}/authorize",
    "token_endpoint": f"{ISSUER}/token",
    "jwks_uri": f"{ISSUER}/keys",
    "id_token_signing_alg_values_supported": ["RS256"],
}
grants = {}


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/authorize":
            kept = (
                f'<input type="hidden" name="{k}" value="{escape(v)}">' for k, v in query.items()
            )
            form = f'<form action="/grant">{"".join(kept)}<input name="email"></form>'
            self.answer(form, "text/html")
        elif url.path == "/grant":
            code = str(len(grants))
            grants[code] = query
            back = urlencode({"code": code, "state": query["state"]})
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?{back}")
            self.end_headers()
        else:
            self.answer(json.dumps({"keys": [KEY.as_dict()]} if url.path == "/keys" else METADATA))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        grant, now = grants[form["code"]], int(time.time())
        claims = {"iss": ISSUER, "aud": grant["client_id"], "iat": now, "exp": now + 600}
        claims |= {"sub": grant["email"], "email": grant["email"], "nonce": grant["nonce"]}
        if not grant["email"].startswith("unverified"):
            claims["email_verified"] = True
        token = jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, KEY)
        self.answer(json.dumps({"access_token": "-", "token_type": "Bearer", "id_token": token}))

    def answer(self, body, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", urlsplit(ISSUER).port), Provider)
    print("ready", file=sys.stderr, flush=True)
    server.serve_forever()
