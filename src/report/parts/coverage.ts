import { showTransition, type Unreached } from '../../model/chart-parts.js';
import type { Coverage } from '../../search/result.js';
import { grouped } from '../../trace/text.js';
import { type Markup, markup } from '../markup.js';

function table(title: string, counts: Record<string, number>, zero: string): Markup | false {
  const entries = Object.entries(counts).sort(([, left], [, right]) => Math.sign(left) - Math.sign(right));
  const most = entries.reduce((largest, [, count]) => Math.max(largest, count), 1);
  const rows = entries.map(
    ([name, count]) => markup`<tr class="${count === 0 && 'never'}" style="--share:${Math.ceil((100 * count) / most)}%">
      <th scope="row">${name}</th><td>${count === 0 ? zero : grouped(count)}</td></tr>`,
  );
  return rows.length > 0 && markup`<table class="coverage"><caption>${title}</caption>${rows}</table>`;
}

/** What was never reached comes first. `zero` is what to call that. */
export function coverageTables(
  { actions, testPoints, labels }: Coverage,
  zero: string,
  unreached: Unreached[] = [],
): Markup {
  const charts = unreached.map(({ address, states, transitions }) => {
    const names = [...states, ...transitions.map(showTransition)];
    return table(`Statechart of ${address}`, Object.fromEntries(names.map((name) => [name, 0])), 'never reached');
  });
  return markup`${charts}${table('Actions', actions, zero)}${table('Test points', testPoints, zero)}${table('Labels', labels, zero)}`;
}
