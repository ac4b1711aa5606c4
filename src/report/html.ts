import { htmlDocument, LOGO } from './document.js';
import { lines, type Markup, markup } from './markup.js';
import { badge, figureList, paramList, sign, VERDICT_TONES, warningList } from './parts/basics.js';
import type { Case, Summary } from './summary.js';

const TONES = { failed: 'bad', error: 'warn', passed: 'good', skipped: 'quiet' } as const;
const ORDER = Object.keys(TONES);
/** More cases than this that passed, or were skipped, start folded. */
const MOST_UNFOLDED = 30;

const section = (title: string, content: Markup, id = ''): Markup =>
  markup`<section class="panel" ${id && markup`id="${id}"`}><div class="bar"><h2>${title}</h2></div><div class="scroll" tabindex="0">${content}</div></section>`;

function row({ name, group, outcome, status, message, picture }: Case, index: number): Markup {
  return markup`<tr><td>${sign(TONES[outcome])}</td>
    <th scope="row">${picture ? markup`<a href="#case-${index}">${name}</a>` : name} <small>${group}</small></th>
    <td>${badge(TONES[outcome], status)}</td><td>${message && lines(message)}</td></tr>`;
}

function caseTables(cases: readonly Case[]): Markup {
  const table = (wanted: readonly string[]): Markup =>
    markup`<table class="cases">${cases.map((each, index) => wanted.includes(each.outcome) && row(each, index))}</table>`;
  const count = (wanted: string): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const folded = ['passed', 'skipped'].filter((outcome) => count(outcome) > MOST_UNFOLDED);
  const folds = folded.map(
    (outcome) =>
      markup`<details class="rest"><summary>${count(outcome)} ${outcome}</summary>${table([outcome])}</details>`,
  );
  return markup`${table(ORDER.filter((outcome) => !folded.includes(outcome)))}${folds}`;
}

/** One file with no script, so that it can be mailed or kept by CI. What failed comes first. */
export function htmlText(summary: Summary): string {
  const { command, title, verdict, params, figures, seconds, warnings, symptoms, coverage } = summary;
  const cases = summary.cases.toSorted((left, right) => ORDER.indexOf(left.outcome) - ORDER.indexOf(right.outcome));
  const body = markup`<main>
    <header>${LOGO}<h1>${title}</h1>${badge(VERDICT_TONES[verdict], verdict)}<code>everypath ${command}</code></header>
    ${paramList(params)}${figureList({ ...figures, seconds: seconds.toFixed(2) })}${warningList(warnings)}
    ${symptoms && section('Symptoms', symptoms)}${section('Results', caseTables(cases))}
    ${cases.map(({ name, picture }, index) => picture && section(name, picture, `case-${index}`))}
    ${coverage?.text ? section('Coverage', markup`<div class="tables">${coverage}</div>`) : false}</main>`;
  return htmlDocument(`${title}: ${verdict}`, ['report'], body);
}
