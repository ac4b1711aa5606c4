import { createHash } from 'node:crypto';
import { parse, resolve } from 'node:path';
import { type Source, traceFileText } from '../trace/file.js';
import { narrate } from '../trace/narrate.js';
import { formatPlace, parsePlace } from './browser/place.js';
import type { Download } from './browser/protocol.js';
import { judge, type Recorded } from './judge.js';
import type { Question } from './messages.js';
import type { Navigator } from './navigator.js';

/** The path up to the current step, as a file for the browser to save. The server itself writes nothing. */
export async function downloadOf(
  navigator: Navigator,
  source: Source,
  { place: text, ask }: Question,
  recorded?: Recorded,
): Promise<Download> {
  const place = parsePlace(text);
  const journey = navigator.follow({ ...place, moves: place.moves.slice(0, place.at) });
  const ofWhole = place.at === place.moves.length ? judge(navigator, journey, recorded)?.violation : undefined;
  const seen = navigator.violationsAt(journey, journey.place.at);
  const violation = ofWhole ?? seen.find(({ invariant }) => invariant === place.show) ?? seen.at(0);
  const path = { ...violation, ...narrate(navigator.interpreter, journey.walk) };
  const name = `${parse(source.model).name}.${ask}.json`;
  if (ask === 'trace') return { name, text: traceFileText(resolve(name), source, path) };
  const { scenarioOf } = await import('../router-suite/path-scenario.js');
  // Scenarios of one suite need different ids.
  const label = createHash('sha256').update(formatPlace(journey.place)).digest('hex').slice(0, 8);
  const origin = { model: navigator.interpreter.program.name, params: source.params, label, violation };
  const { id, text: scenario } = scenarioOf(path, origin);
  return { name: `${id}.json`, text: scenario };
}
