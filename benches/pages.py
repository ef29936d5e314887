"""Times a page in Chromium, and prints seconds: `open PAGE`, or `check VERIFY_HTML DOCUMENT`."""

import os
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

PAINTED = "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
WATCH_PAUSES = """window.longest = 0;
let last = performance.now();
setInterval(() => { longest = Math.max(longest, performance.now() - last); last = performance.now(); }, 4)"""

job, page_file, *document = sys.argv[1:]
with sync_playwright() as playwright:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    page = playwright.chromium.launch(executable_path=chromium).new_page()
    start = time.perf_counter()
    page.goto(Path(page_file).absolute().as_uri())
    if job == "check":
        page.evaluate(WATCH_PAUSES)
        start = time.perf_counter()
        page.set_input_files("#document", document)
        page.wait_for_function("() => document.querySelector('#report article')", polling=50)
    page.evaluate(PAINTED)
    seconds = time.perf_counter() - start
    page.wait_for_timeout(50)
    print(seconds, page.evaluate("(window.longest ?? 0) / 1000"))
