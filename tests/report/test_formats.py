"""Other people's parsers and validators accept each format, whatever text a user's program holds."""

import importlib.util
import json
import os
import random
import shutil
import subprocess
import tempfile
import unittest
import urllib.parse
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

HERE = Path(__file__).parent
MARKUP = b"""k<a&b>"q"'s'</pre></svg><script>document.body.remove()</script>]]> %41"""
AWKWARD = [MARKUP, b"/\x1b[2J\x01\r\n\xff\xed\xa0\x80\xef\xbf\xbf", "größe 核".encode()]
AWKWARD += [bytes(random.Random(seed).choices(range(1, 256), k=200)) for seed in range(10)]
HAS_JSONSCHEMA = importlib.util.find_spec("jsonschema") is not None
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Sample(unittest.TestCase):
    def sample(self, name: str, *text: bytes) -> Path:
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        subprocess.run([os.environ["WRITE_SAMPLE"], folder, *text], check=True)
        return Path(folder, name)

    def samples(self, name: str) -> list[Path]:
        return [self.sample(name)] + [self.sample(name, text) for text in AWKWARD]

    def assert_valid(self, name: str, schema: Any) -> None:
        jsonschema = importlib.import_module("jsonschema")
        kind = jsonschema.validators.validator_for(schema)
        kind.check_schema(schema)
        for file in self.samples(name):
            self.assertEqual([error.message for error in kind(schema).iter_errors(json.loads(file.read_bytes()))], [])


class Content(Sample):
    def test_json_links_a_consequence_to_its_cause(self) -> None:
        report = json.loads(self.sample("report.json").read_bytes())
        found = [(f["id"], f["rule"], f["caused_by"], f["location"]["line"]) for f in report["findings"][:2]]
        self.assertEqual(found, [(1, "failed-launch", None, 41), (2, "stale-result", 1, 44)])
        self.assertEqual([(f["rule"], f["accepted_by"]) for f in report["accepted"]], [("short-copy", "suppression")])
        self.assertEqual((report["copies"]["verified"], report["copies"]["verified_bytes"]), (2, 8 << 20))
        self.assertEqual(report["copy_sites"][0]["first_bytes"], "0102ff")

    def test_sarif_has_one_result_a_fault(self) -> None:
        run = json.loads(self.sample("report.sarif").read_bytes())["runs"][0]
        launch, fill, _ = run["results"]
        self.assertEqual((launch["level"], fill["level"]), ("error", "warning"))
        self.assertEqual(run["tool"]["driver"]["rules"][launch["ruleIndex"]]["id"], "failed-launch")
        place = launch["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"], {"uri": "main.cu", "uriBaseId": "SRCROOT"})
        self.assertEqual(launch["relatedLocations"][0]["physicalLocation"]["region"], {"startLine": 44})
        self.assertNotEqual(launch["partialFingerprints"], fill["partialFingerprints"])

    def test_sarif_has_what_github_requires(self) -> None:
        run = json.loads(self.sample("report.sarif").read_bytes())["runs"][0]
        places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
        self.assertEqual((places[-1]["artifactLocation"]["uri"], places[-1]["region"]), ("app", {"startLine": 1}))
        for rule in run["tool"]["driver"]["rules"]:
            for part in ("shortDescription", "fullDescription"):
                self.assertTrue(0 < len(rule[part]["text"]) <= 1024, rule["id"])
            self.assertIn("Fixed:", rule["help"]["text"])

    def test_junit_fails_the_errors_alone(self) -> None:
        suite = ElementTree.parse(self.sample("report.xml")).getroot()[0]
        self.assertEqual((suite.get("tests"), suite.get("failures"), len(suite.findall("testcase"))), ("4", "1", 4))
        self.assertEqual([failure.get("type") for failure in suite.iter("failure")], ["failed-launch"])

    def test_markup_comes_back_as_text_and_marked_as_injected(self) -> None:
        text = MARKUP.decode()
        finding = json.loads(self.sample("report.json", MARKUP).read_bytes())["findings"][0]
        self.assertEqual((finding["message"], finding["injected"]), (text, True))
        failure = next(ElementTree.parse(self.sample("report.xml", MARKUP)).iter("failure"))
        self.assertEqual(failure.get("message"), text + " (injected)")
        result = json.loads(self.sample("report.sarif", MARKUP).read_bytes())["runs"][0]["results"][0]
        self.assertIn(text + " (injected)", result["message"]["text"])
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        self.assertEqual(urllib.parse.unquote(uri), text)


@unittest.skipUnless(HAS_JSONSCHEMA, "needs python3-jsonschema")
class JsonSchema(Sample):
    def test_the_schema_describes_every_field(self) -> None:
        def close(part: dict[str, Any]) -> dict[str, Any]:
            return part | {"additionalProperties": False} if "required" in part else part

        schema = (HERE / "../../schema/report.schema.json").read_text()
        self.assert_valid("report.json", json.loads(schema, object_hook=close))


@unittest.skipUnless(HAS_JSONSCHEMA and "SARIF_SCHEMA" in os.environ, "needs OASIS's schema file in SARIF_SCHEMA")
class SarifSchema(Sample):
    def test_reports_are_valid(self) -> None:
        self.assert_valid("report.sarif", json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))


@unittest.skipUnless(shutil.which("xmllint"), "needs xmllint")
class JunitSchema(Sample):
    def test_reports_are_valid(self) -> None:
        command = ["xmllint", "--noout", "--schema", str(HERE / "junit.xsd"), *map(str, self.samples("report.xml"))]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        self.assertEqual(result.returncode, 0, result.stderr)


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.texts: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.texts.append(data)


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Browser(Sample):
    def load(self, file: Path) -> Page:
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
        flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={file.parent}/profile"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [str(CHROMIUM), *flags, "--dump-dom", file.as_uri()]
        return Page(subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout)

    def test_the_page_has_every_part(self) -> None:
        page = self.load(self.sample("report.html"))
        for text in ("scale<<<blocks, 2048>>>(d_image, n);", "stream 2", "host-to-device", "app[7]: peak of 4.0 MiB"):
            self.assertIn(text, page.texts)
        self.assertEqual((page.tags.count("article"), page.tags.count("svg")), (3, 3))

    def test_markup_in_names_adds_no_element(self) -> None:
        page = self.load(self.sample("report.html", MARKUP))
        self.assertEqual(page.tags, Page(self.sample("report.html", b"tame").read_text()).tags)
        self.assertIn(MARKUP.decode() + " (injected)", page.texts)


if __name__ == "__main__":
    unittest.main()
