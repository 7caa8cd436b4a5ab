"""Checks a CycloneDX document and a provenance, each with its format's own library."""

import json
import sys
from pathlib import Path

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from google.protobuf.json_format import Parse, ParseDict
from in_toto_attestation.predicates.provenance.v1 import provenance_pb2
from in_toto_attestation.v1.statement import Statement
from packageurl import PackageURL

cyclonedx, provenance = map(Path, sys.argv[1:])

error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(cyclonedx.read_text())
assert error is None, error
for component in json.loads(cyclonedx.read_text())["components"]:
    assert component["supplier"]["name"] and component["version"], component["name"]
    if url := component.get("purl"):
        assert PackageURL.from_string(url).to_string() == url, f"{url} is not in its canonical form"

statement = Statement([], "", {})
Parse(provenance.read_text(), statement.pb)
statement.validate()
# protobuf makes this class at run time.
ParseDict(json.loads(provenance.read_text())["predicate"], vars(provenance_pb2)["Provenance"]())
