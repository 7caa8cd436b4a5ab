"""The download half of Git LFS's batch API, as a CGI program. The web server has the objects under /objects."""

import json
import os
import sys

request = json.loads(sys.stdin.read(int(os.environ["CONTENT_LENGTH"])))
for wanted in request["objects"]:
    address = f"https://{os.environ['HTTP_HOST']}/objects/{wanted['oid']}"
    wanted["actions"] = {"download": {"href": address}}
print("Content-Type: application/vnd.git-lfs+json\n")
print(json.dumps({"objects": request["objects"]}))
