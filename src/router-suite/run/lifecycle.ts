// One attempt at one scenario, from the health check before it to the reset after it.
import { match } from 'ts-pattern';
import type { ClientRecord } from '../../lab/client/types.js';
import { TargetError } from '../../lab/target/errors.js';
import type { Target } from '../../lab/target/target.js';
import { messageOf } from '../../support/errors.js';
import { counted } from '../../trace/text.js';
import type { Execution } from '../files/config.js';
import type { Plan } from '../plan/plan.js';
import type { Selected } from '../plan/selection.js';
import type { Status } from '../statuses.js';
import { distinct, type Finding } from '../symptoms.js';
import { History } from './history.js';
import { type Judgement, judge } from './judge.js';
import { Performer } from './performer.js';
import { RuleKeeper } from './rule-keeper.js';

const FINDINGS_SHOWN = 3;

export interface Outcome {
  status: Status;
  reason: string;
  /** Nothing after it could be trusted, whatever the suite would allow. */
  isFatal?: boolean;
  evidence?: object;
  findings?: Finding[];
}

const fatal = (status: Status, reason: string): Outcome => ({ status, reason, isFatal: true });

function outcomeOfError(error: unknown): Outcome {
  const reason = messageOf(error);
  return match((error as Partial<TargetError> | undefined)?.kind)
    .returnType<Outcome>()
    .with('unsupported', () => ({ status: 'SKIPPED_CAPABILITY', reason }))
    .with('infrastructure', () => ({ status: 'FAIL_INFRASTRUCTURE', reason }))
    .with('contaminated', () => ({ status: 'CONTAMINATED', reason }))
    .with('product', () => fatal('FAIL_PRODUCT', reason))
    .with('evidence', () => fatal('FAIL_HARNESS', reason))
    .otherwise(() => ({ status: 'FAIL_HARNESS', reason }));
}

function listed(findings: string[]): string {
  const more = findings.length - FINDINGS_SHOWN;
  return [...findings.slice(0, FINDINGS_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}

function whatPassed(flows: Judgement['flows'], { moves }: Plan): string {
  if (moves.length === 0) return 'the rules were refused before reaching the product';
  if (flows.length === 0) return 'the rules read back as written';
  return `${counted(flows.length, 'payload')} as expected: ${[...new Set(flows.map(({ route }) => route))].join(', ')}`;
}

function outcomeOf({ flows, failures, doubts }: Judgement, { defect, plan }: Selected): Outcome {
  const isExpected = defect && defect.expected_status !== 'FAIL_PRODUCT';
  if (failures.length > 0) {
    const reason = listed(failures.map(({ text }) => text));
    return isExpected
      ? { status: 'EXPECTED_FAIL', reason }
      : { status: 'FAIL_PRODUCT', reason, findings: distinct(failures) };
  }
  if (doubts.length > 0) return { status: 'HOLD_AMBIGUOUS', reason: listed(doubts) };
  const note = defect ? `; the known defect ${defect.id} did not show` : '';
  return { status: 'PASS', reason: whatPassed(flows, plan) + note };
}

/** The clients' own logs, which must be whole and hold all that they answered. */
function readClientLogs(jsonl: string[], answered: readonly ClientRecord[]): ClientRecord[] {
  const corrupt = (): TargetError => new TargetError('evidence', "the client's log is cut or corrupt");
  if (jsonl.some((text) => text !== '' && !text.endsWith('\n'))) throw corrupt();
  const keyOf = ({ pid, socket, event, outcome, sha256 }: ClientRecord): string =>
    [pid, socket, event, outcome, sha256].join();
  let records: ClientRecord[];
  let keys: Set<string>;
  try {
    records = jsonl.flatMap((text) => text.split('\n').slice(0, -1)).map((line) => JSON.parse(line));
    keys = new Set(records.map(keyOf));
  } catch {
    throw corrupt();
  }
  if (!answered.every((record) => keys.has(keyOf(record)))) throw corrupt();
  return records;
}

export class Lifecycle {
  private readonly keeper: RuleKeeper;
  private starting?: Promise<void>;

  constructor(
    private readonly target: Target,
    private readonly execution: Execution,
    private readonly signal: AbortSignal,
  ) {
    this.keeper = new RuleKeeper(target);
  }

  async attempt(selected: Selected): Promise<Outcome> {
    try {
      this.starting ??= this.target.start();
      await this.starting;
    } catch (error) {
      if ((error as TargetError)?.kind === 'usage') throw error;
      return fatal('FAIL_INFRASTRUCTURE', `the target did not start: ${messageOf(error)}`);
    }
    const unfit = await this.unfitness('before the scenario');
    if (unfit) return unfit.status === 'FAIL_PRODUCT' ? { ...unfit, status: 'FAIL_INFRASTRUCTURE' } : unfit;

    const evidence = {};
    let wasCutShort = false;
    const outcome = await this.exercise(selected, evidence).catch(async (error) => {
      // The target is being closed, and nothing may start it again.
      this.signal.throwIfAborted();
      wasCutShort = true;
      // Parts that the scenario stopped must not pass for the cause; if they will not start, the health check says so.
      await this.keeper.startStoppedParts().catch(() => {});
      return outcomeOfError(error);
    });
    this.signal.throwIfAborted();
    // A dead backend looks just like a product that blocks, so no verdict stands until all is seen to be well.
    const overruling = (await this.unfitness('after the scenario')) ?? (outcome.isFatal ? outcome : undefined);
    return { ...(overruling ?? (await this.reset(selected, wasCutShort, outcome)) ?? outcome), evidence };
  }

  private async exercise(selected: Selected, evidence: object): Promise<Outcome> {
    const { target, keeper } = this;
    const { plan, scenario } = selected;
    const takeLogs = (): string[] => target.applications.map((application) => target.client(application).takeJsonl());
    const allowed = scenario.timeout_ms ?? scenario.client?.timeout_ms ?? this.execution.timeout_ms;
    const timeoutMs = target.capabilities.prompt_refusal.enabled ? allowed : Math.min(allowed, target.patienceMs);
    const performer = new Performer(target, keeper, new History(plan.rules, target.network), timeoutMs, this.signal);
    const { seen } = performer;
    Object.assign(evidence, { rules: plan.rules, flows: seen.flows, client: seen.records });

    await keeper.verify('before the scenario');
    await keeper.set(plan.rules);
    const { offset } = await target.productLog();
    takeLogs();
    await performer.makeAll(plan.moves);
    const client = readClientLogs(takeLogs(), seen.records);
    const { lines } = await target.productLog(offset);
    const records = await target.endpoint.query(seen.flows.map(({ sha256 }) => sha256));
    seen.failures.push(...(await keeper.startStoppedParts()));
    const judgement = judge(plan, seen, records, lines, target);
    Object.assign(evidence, {
      ...judgement,
      failures: judgement.failures.map(({ text }) => text),
      client,
      product_log: lines,
    });
    await keeper.verify('after the scenario');
    return outcomeOf(judgement, selected);
  }

  private async unfitness(when: string): Promise<Outcome | undefined> {
    try {
      const sick = (await this.target.health()).filter(({ ok }) => !ok);
      if (sick.length > 0) {
        const isProduct = sick.every(({ part }) => part === 'service' || part === 'driver');
        const details = sick.map(({ part, detail }) => `${part} is unhealthy: ${detail}`);
        return fatal(isProduct ? 'FAIL_PRODUCT' : 'FAIL_INFRASTRUCTURE', `${when}, ${details.join('; ')}`);
      }
      const changed = (await this.target.hashes()).find(({ sha256, expected }) => sha256 !== expected.toLowerCase());
      return changed && fatal('CONTAMINATED', `${when}, the SHA-256 of ${changed.name} was not the expected one`);
    } catch (error) {
      return { ...outcomeOfError(error), isFatal: true };
    }
  }

  /** Gives an outcome only when the target could not be brought back to a known state. */
  private async reset({ scenario }: Selected, wasCutShort: boolean, outcome: Outcome): Promise<Outcome | undefined> {
    try {
      const policy = scenario.reset_policy ?? this.execution.reset_policy;
      await this.keeper.reset(wasCutShort && policy === 'none' ? 'rules_only' : policy);
      if (wasCutShort) await this.keeper.verify('after the reset');
      return undefined;
    } catch (error) {
      const status = wasCutShort && outcome.status !== 'SKIPPED_CAPABILITY' ? outcome.status : 'CONTAMINATED';
      return fatal(status, `${outcome.reason}; then the reset failed: ${messageOf(error)}`);
    }
  }
}
