"""Enough of W&B's server, on loopback, for a run to go online."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WandbStandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.history, self.runs, self.files = [], [], {}
        self.sweep, self.commands = {}, []
        """The config of its one sweep, and what it has yet to tell that sweep's agent."""
        self.env = {
            "WANDB_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "WANDB_API_KEY": "0" * 40,
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def go_away(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
        lines = (request.get("files") or {}).get("wandb-history.jsonl", {}).get("content", [])
        self.server.history += map(json.loads, lines)
        self._reply(_graphql(request, self.server) if "query" in request else {})

    def do_PUT(self):
        self.server.files[self.path] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._reply({})

    def _reply(self, data):
        reply = json.dumps(data).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def _graphql(request, server):
    url, query = server.env["WANDB_BASE_URL"], request["query"]
    project = {"id": "p", "name": "zerodojo", "entity": {"id": "e", "name": "tester"}}
    variables = request.get("variables") or {}
    name = variables.get("name")
    files = [{"name": file, "uploadUrl": f"{url}/{file}"} for file in variables.get("files", [])]
    run = {"id": "r", "name": name, "displayName": name, "project": project}
    if "upsertBucket" in query:
        server.runs.append(variables)
    if "agentHeartbeat" in query:
        commands, server.commands = json.dumps(server.commands), []
        return {"data": {"agentHeartbeat": {"agent": {"id": "a"}, "commands": commands}}}
    if "createAgent" in query:
        return {"data": {"createAgent": {"agent": {"id": "a"}}}}
    sweep = {"id": "s", "name": "s", "config": json.dumps(server.sweep), "runs": {"edges": []}}
    return {
        "data": {
            "viewer": {"id": "v", "entity": "tester", "username": "tester", "flags": "{}"},
            "serverInfo": {"features": []},
            "upsertBucket": {"bucket": run, "inserted": True},
            "createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files},
            "model": {**project, "bucket": None},
            "project": {"run": {"stopped": False}, "sweep": sweep},
        }
    }
