import { showJson } from '../trace/text.js';
import { lines, type Markup, markup } from './markup.js';
import type { Case, Summary } from './summary.js';

function detail({ outcome, status, message = status, text = message }: Case): Markup | false {
  if (outcome === 'failed') return markup`<failure type="${status}" message="${message}">${lines(text)}</failure>`;
  if (outcome === 'error') return markup`<error type="${status}" message="${message}">${lines(text)}</error>`;
  return outcome === 'skipped' && markup`<skipped message="${message}"/>`;
}

export function junitText({ command, title, seconds, params, figures, warnings, cases }: Summary): string {
  const count = (wanted: Case['outcome']): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const totals = markup`tests="${cases.length}" failures="${count('failed')}" errors="${count('error')}" time="${seconds.toFixed(3)}"`;
  const properties = [
    ...Object.entries(params).map(([name, value]) => [`param.${name}`, showJson(value)]),
    ...Object.entries(figures),
  ].map(([name, value]) => markup`\n      <property name="${name}" value="${value}"/>`);
  const tests = cases.map((each) => {
    const { name, group, seconds: time = 0 } = each;
    return markup`\n    <testcase classname="${title}${group && `.${group}`}" name="${name}" time="${time.toFixed(3)}">${detail(each)}</testcase>`;
  });
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="everypath ${command}" ${totals}>
  <testsuite name="${title}" ${totals} skipped="${count('skipped')}">
    <properties>${properties}
    </properties>${tests}
    <system-err>${warnings.map((warning) => markup`${warning}\n`)}</system-err>
  </testsuite>
</testsuites>
`.text;
}
