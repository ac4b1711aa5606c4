// Everything on the page that depends on the search, and not on the place.
import { basename } from 'node:path';
import { type Content, type Markup, markup } from '../../report/markup.js';
import {
  badge,
  countFigures,
  figureList,
  paramList,
  problem,
  sign,
  type Tone,
  VERDICT_TONES,
  warningList,
} from '../../report/parts/basics.js';
import { coverageTables } from '../../report/parts/coverage.js';
import { counted, grouped } from '../../trace/text.js';
import type { Mode, Status } from '../browser/protocol.js';
import type { Lead, SearchState, Subject } from '../messages.js';
import type { Session } from '../session.js';

const isExhaustive = (search?: SearchState): boolean =>
  search?.result !== undefined && !search.result.incomplete && !search.result.error;

/** A reduction may leave out an action that was enabled. */
function zeroWord(search: SearchState): string {
  if (!search.result) return 'not yet';
  return isExhaustive(search) && !search.result.reduction ? 'never enabled' : 'not reached';
}

function drawCheck(name: string, tone: Tone, note: string, lead?: Lead): Markup {
  const content = markup`${sign(tone)}<b>${name}</b><small>${note}</small>`;
  if (lead?.place === undefined) return markup`<li><div class="check">${content}</div></li>`;
  return markup`<li><button class="check" data-place="${lead.place}" data-key="${lead.kind} ${name}">${content}
    <span class="jump">${counted(lead.steps, 'step')} →</span></button></li>`;
}

function drawChecks({ outline, search, loadError }: Session): Markup {
  const leads = search?.leads ?? [];
  const names = new Set([
    ...(outline?.checks ?? []).map(({ name }) => name),
    ...leads.map(({ invariant }) => invariant),
  ]);
  const violated = leads.filter(({ kind }) => kind === 'violation').map(({ invariant }) => invariant);
  const items = [...new Set([...violated, ...names])].map((name) => {
    const lead = leads.find(({ invariant }) => invariant === name);
    if (lead?.kind === 'example') return drawCheck(name, 'good', 'reached', lead);
    if (lead) return drawCheck(name, 'bad', lead.place === undefined ? lead.message : 'violated', lead);
    if (isExhaustive(search)) return drawCheck(name, 'good', 'holds');
    return search?.result || loadError
      ? drawCheck(name, 'warn', 'not decided')
      : drawCheck(name, 'quiet', 'not decided yet');
  });
  const opened = outline?.opened;
  const note = ['from the trace file', opened?.message].filter(Boolean).join(': ');
  const file = opened && !loadError && drawCheck(opened.invariant, opened.isViolated ? 'bad' : 'quiet', note, opened);
  return markup`<ul>${items}${file}</ul>
    ${items.length === 0 && markup`<p class="remark">This model has no invariants.</p>`}`;
}

function drawProgress(search: SearchState | undefined): Markup {
  if (!search) return markup``;
  const { progress, result, errorPlace } = search;
  const { seconds, states, queued } = progress;
  const pace = result ? '' : `, ${grouped(Math.round(states / seconds))} states/s, ${grouped(queued)} queued`;
  const cut = result?.cutStates ? `; the constraint cut ${counted(result.cutStates, 'state')}` : '';
  const jump = markup`<button data-place="${errorPlace}" data-key="error">Go to the error →</button>`;
  // The coverage table shows these already.
  const warnings = result?.warnings.filter((warning) => !/^action ".*" was never enabled/s.test(warning)) ?? [];
  const folded = markup`<details class="warnings"><summary data-key="warnings">${counted(warnings.length, 'warning')}</summary>
    ${warningList(warnings)}</details>`;
  return markup`${figureList(countFigures(progress))}<p class="remark">${seconds.toFixed(2)} s${pace}${cut}</p>
    ${result?.error && problem(result.error)}${errorPlace !== undefined && jump}
    ${result?.incomplete && warningList([result.incomplete.message])}${warnings.length > 0 && folded}`;
}

function drawVerdict({ search, isLoading, loadError, isStalled }: Session): Markup {
  if (isLoading) return badge('quiet', 'loading');
  if (loadError) return badge('bad', 'does not load');
  const verdict = search?.result?.verdict;
  const place = search?.leads.find((lead) => lead.kind === 'violation' && lead.place !== undefined)?.place;
  const found =
    place && markup`<button class="badge bad" data-place="${place}" title="Go to the first one">violation</button>`;
  if (verdict) return (verdict === 'violation' && found) || badge(VERDICT_TONES[verdict], verdict);
  return markup`${isStalled ? badge('warn', 'stalled') : markup`<span class="badge quiet running">searching</span>`}${found}`;
}

/** The options that change what the figures mean. */
function drawMethod({
  symmetry,
  reduction,
  strategy,
  cache,
  verifyReduction,
  workers = 1,
}: Subject['search']): Content {
  const parts = [
    symmetry && 'symmetry',
    reduction === 'dpor' && 'DPOR',
    strategy !== undefined && `the strategy ${strategy}`,
    cache === false && 'no cache',
    verifyReduction && 'a second, plain search',
    workers > 1 && counted(workers, 'thread'),
  ].filter(Boolean);
  return parts.length > 0 && markup`<p class="remark">with ${parts.join(', ')}</p>`;
}

export function drawStatus(session: Session): Status {
  const { outline, search, subject, revision, isStalled } = session;
  const name = outline?.name ?? basename(subject.model);
  const stall = warningList(isStalled ? ['The search has stopped reporting. An action may never return.'] : []);
  const panels = {
    subject: markup`${name}`.text,
    verdict: drawVerdict(session).text,
    progress: markup`${stall}${drawProgress(search)}${drawMethod(subject.search)}${paramList(outline?.params ?? {})}`
      .text,
    checks: drawChecks(session).text,
    coverage: search ? coverageTables(search.coverage, zeroWord(search), search.result?.unreached).text : '',
  };
  const modes: Mode[] = outline?.hasCharts ? ['nearby', 'groups', 'chart'] : ['nearby', 'groups'];
  return { title: `${name} · everypath`, revision, modes, panels };
}
