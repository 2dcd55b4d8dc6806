// Uses the pages of the campaign that tests/cli/site.rs makes: node site.mjs BROWSER FOLDER HOSTILE
import assert from "node:assert/strict";
import process from "node:process";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Page} Page */

const [executablePath = "", folder = "", hostile = ""] = process.argv.slice(2);
const root = pathToFileURL(folder).href + "/";
const index = root + "index.html";
const empty = new URL("../empty/", root).href;

/**
 * The text of each visible element that a selector finds.
 * @param {Page} page
 * @param {string} selector
 * @returns {Promise<string[]>}
 */
function texts(page, selector) {
  return page.$$eval(selector, (all) =>
    all.filter((it) => it.checkVisibility()).map((it) => it.textContent.trim()),
  );
}

const [wrong, weak, phi, loops] = [
  `${hostile}: wrong result: ${hostile.slice(0, 90)}${hostile.length > 90 ? "…" : ""}`,
  "spirv-opt: crash: SIGSEGV",
  "naga: crash: bad phi",
  "naga: valid shader rejected: no loops",
];

/** @param {Page} page */
const causes = (page) => texts(page, "#buckets tbody th");

/**
 * Checks that nothing hostile took effect, and that a phone need not scroll sideways.
 * @param {Page} page
 */
async function checkSound(page) {
  assert.equal(await page.evaluate(() => "hacked" in window), false);
  assert.deepEqual(await page.$$("script:not([src]), [onerror], [href^='javascript']"), []);
  await page.setViewport({ width: 340, height: 700 });
  const excess = await page.$eval("html", (it) => it.scrollWidth - it.clientWidth);
  assert.equal(excess, 0);
  await page.setViewport({ width: 1200, height: 800 });
}

/** @param {Page} page */
async function sortsByKeyboard(page) {
  assert.deepEqual(await causes(page), [wrong, weak, phi, loops]);
  await page.focus("#buckets th:nth-child(3) button");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.deepEqual(await texts(page, "#buckets [data-label=Findings]"), ["100", "10", "9", "1"]);
  await page.keyboard.press("Enter");
  assert.deepEqual(await causes(page), [loops, wrong, weak, phi]);
  assert.deepEqual(await texts(page, "[aria-sort=ascending]"), ["Findings"]);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  assert.deepEqual(await causes(page), [weak, phi, loops, wrong]);
}

/** @param {Page} page */
async function filters(page) {
  await page.select("[name=verdict]", "crash");
  assert.deepEqual(await causes(page), [weak, phi]);
  await page.select("[name=status]", "new");
  assert.deepEqual(await causes(page), [weak]);
  await page.goto(index);
  await page.type("[name=text]", "wrong output");
  assert.deepEqual(await causes(page), [wrong]);
  await page.goto(`${index}#text=miscompile`);
  await page.reload();
  assert.deepEqual(await causes(page), [wrong]);
  await page.goto(index);
  await page.type("[name=text]", "PHI naga\n");
  assert.deepEqual(await causes(page), [phi]);
  assert.deepEqual(await texts(page, "#shown"), ["1 of 4 shown"]);
  await page.goto(index);
  await page.select("[name=blame]", hostile);
  assert.deepEqual(await causes(page), [wrong]);
}

/** @param {Page} page */
async function listsApart(page) {
  assert.deepEqual(await texts(page, "#unconfirmed tbody th"), ["naga: crash: only once"]);
  assert.deepEqual(await texts(page, "#damaged code"), ["torn"]);
  const links = await page.$$eval("a.known", (all) => all.map((it) => it.href));
  assert.deepEqual(links, ["https://tracker.example/1"]);
  assert.equal((await page.$$(".chart polyline")).length, 3);
  assert.deepEqual(await texts(page, "#buckets th code"), ["loops"]);
  assert.ok((await texts(page, "#buckets .badge")).includes("weak"));
  assert.match((await texts(page, "#verdicts")).join(), /mismatch\s*A wrong output/);
}

/** @param {Page} page */
async function keepsItsView(page) {
  await page.goto(index);
  await page.select("[name=verdict]", "crash");
  await page.click("#buckets th:nth-child(4) button");
  const isKept = async () => {
    assert.deepEqual(await causes(page), [phi, weak]);
  };
  await isKept();
  await page.reload();
  await isKept();
  for (const goBack of [() => page.goBack(), () => Promise.all([page.waitForNavigation(), page.click("#back")])]) {
    await Promise.all([page.waitForNavigation(), page.click("#buckets tr:not([hidden]) th a")]);
    await goBack();
    await isKept();
  }
}

/** @param {Page} page */
async function saysWhatWasTested(page) {
  await page.goto(`${empty}index.html`);
  assert.deepEqual(await texts(page, ".empty"), ["No failure has been confirmed."]);
  assert.match((await texts(page, "#run")).join(), /^The last run started on \d{4}-\d\d-\d\d \d\d:\d\d UTC/);
  assert.deepEqual(await texts(page, "#seeds"), ["77"]);
  assert.match((await texts(page, "#tested dl")).join(), /^interp\s*2 tests:\s+2\spass/);
  assert.match((await texts(page, "#references li")).join(), /^skipped missing\.wgsl: /);
  assert.equal((await texts(page, "#unreached")).length, 1);
  await checkSound(page);
}

/** @param {Page} page */
async function showsTheBucket(page) {
  await Promise.all([page.waitForNavigation(), page.click("#buckets tr:not([hidden]) th a")]);
  assert.deepEqual(await texts(page, "h1"), [wrong]);
  for (const selector of ["#explanation", "#log pre", "#shader pre", "#others .blame"]) {
    assert.deepEqual(await texts(page, selector), [hostile], selector);
  }
  assert.ok((await texts(page, "dd")).includes("2 of 5 runs failed"));
  assert.deepEqual(await texts(page, "#values td"), ["4", "6", "8"]);
  const [id = "", path = ""] = await texts(page, "#id, #folder");
  assert.equal(path, `${folder}/reports/${id}`);
  await page.click("#commands button");
  const selected = await page.evaluate(() => getSelection()?.toString());
  assert.ok(selected?.startsWith("cd '") && selected.endsWith(hostile), selected);
  const loaded = await page.$$eval("img", (all) => all.map((it) => it.naturalWidth > 0));
  assert.deepEqual(loaded, [true, true, true]);
  assert.match((await texts(page, "#diff .added .keyword"))[0] ?? "", /^Op/);
  await checkSound(page);
}

/**
 * @param {Page} page
 * @param {string} scheme
 */
async function background(page, scheme) {
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  return page.$eval("body", (it) => getComputedStyle(it).backgroundColor);
}

// Chromium's sandbox does not start for root. No name resolves, so the browser itself stays off
// the network too.
const args = ["--host-resolver-rules=MAP * ~NOTFOUND"];
if (process.getuid?.() === 0) args.push("--no-sandbox");
const browser = await puppeteer.launch({ executablePath, args, pipe: true, timeout: 120_000 });
try {
  const page = await browser.newPage();
  /** @type {string[]} */
  const problems = [];
  page.on("request", (request) => {
    const url = request.url();
    if (![root, empty, "data:"].some((it) => url.startsWith(it))) problems.push(`it asks for ${url}`);
  });
  page.on("requestfailed", (request) => problems.push(`${request.url()} does not load`));
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));

  await page.goto(index);
  const links = await page.$$eval("tbody th a", (all) => all.map((it) => it.href));
  assert.equal(links.length, 5);
  for (const link of [...links, index]) {
    await page.goto(link);
    await checkSound(page);
  }
  assert.notEqual(await background(page, "dark"), await background(page, "light"));
  await listsApart(page);
  await sortsByKeyboard(page);
  await filters(page);
  await showsTheBucket(page);
  await keepsItsView(page);
  await saysWhatWasTested(page);
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
