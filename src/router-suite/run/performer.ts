// Makes a plan's moves on a target, and notes what the client saw. Routes are judged later, by the endpoint's records.
import { randomInt } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { match } from 'ts-pattern';
import { makePayload, sha256Of } from '../../lab/client/payload.js';
import type { ClientRecord, ClientSocket } from '../../lab/client/types.js';
import { TargetError } from '../../lab/target/errors.js';
import type { AppResult, Target } from '../../lab/target/target.js';
import type { Endpoint } from '../../lab/udp.js';
import { isExpiredBy, type LocalPort, type Move, type MoveOf } from '../plan/moves.js';
import { sameEndpoint, showEndpoint } from '../plan/patterns.js';
import type { Effect } from '../symptoms.js';
import type { History } from './history.js';
import type { Flow, Observations } from './observations.js';
import type { RuleKeeper } from './rule-keeper.js';

/** How long to listen for a reply that must not come. */
const QUIET_MS = 150;
/** Below the range from which systems pick ports themselves. */
const LOCAL_PORTS = { first: 20_000, count: 10_000 };
let portsTaken = randomInt(LOCAL_PORTS.count);

interface Held {
  opening: MoveOf<'open'>;
  socket: ClientSocket;
  destinations: Map<string, Endpoint>;
}

export class Performer {
  readonly seen: Observations = { flows: [], connections: 0, records: [], failures: [] };
  private readonly everOpened: Held[] = [];
  private readonly held = new Map<string, Held>();
  private readonly lastSent = new Map<string, Flow>();
  private readonly ports = new Map<string, number>();

  constructor(
    private readonly target: Target,
    private readonly keeper: RuleKeeper,
    private readonly history: History,
    private readonly timeoutMs: number,
    private readonly signal: AbortSignal,
  ) {}

  async makeAll(moves: readonly Move[]): Promise<void> {
    for (let next = 0; next < moves.length; ) {
      const move = moves[next++];
      await this.make(move);
      if (move.op !== 'open' || this.named(move.socket).socket.opened.outcome !== 'timeout') continue;
      // More connections to where one has met silence would each cost the timeout, so they wait it out together.
      const isAlike = (other?: Move): boolean => other?.op === 'open' && !other.port && sameEndpoint(other.to, move.to);
      const first = next;
      while (isAlike(moves[next])) next++;
      await Promise.all(moves.slice(first, next).map((each) => this.make(each)));
    }
  }

  private async make(move: Move): Promise<void> {
    const { target, keeper, history, seen, signal } = this;
    signal.throwIfAborted();
    history.note(move);
    await match(move)
      .with({ op: 'rules' }, ({ rules, flush }) => keeper.set(rules, flush))
      .with({ op: 'flush' }, () => target.flush())
      .with({ op: 'save' }, () => keeper.save())
      .with({ op: 'reload' }, async () => seen.failures.push(...(await keeper.reload())))
      .with({ op: 'control' }, async ({ part, verb }) => seen.failures.push(...(await keeper.control(part, verb))))
      .with({ op: 'expire' }, (expiry) => this.expire(expiry))
      .with({ op: 'wait' }, ({ ms }) => setTimeout(ms, undefined, { signal }))
      .with({ op: 'kill' }, ({ application }) => target.client(application).kill())
      .with({ op: 'open' }, (opening) => this.open(opening))
      .with({ op: 'send' }, async (sending) => {
        const series = await Promise.all(sending.sends.map(({ socket, to }) => this.sendSeries(socket, to, sending)));
        seen.flows.push(...series.flat());
      })
      .with({ op: 'receive' }, (receiving) => this.receive(receiving))
      .with({ op: 'silence' }, async ({ socket }) => {
        const { outcome } = await this.noted(this.named(socket).socket.receive({ timeoutMs: 0 }));
        const traits = this.lastSent.get(socket)?.traits ?? [];
        const text = `the socket ${socket} received what it had not asked for`;
        if (outcome === 'ok') seen.failures.push({ effect: 'wrongReply', traits, text });
      })
      .with({ op: 'close' }, ({ socket, mode }) => this.noted(this.named(socket).socket.close(mode)))
      .with({ op: 'curl' }, ({ host, port, family, size, expect }) =>
        this.runApplication(
          [target.variables.PB_CURL_EXE ?? 'curl', 'curl'],
          { expect, protocol: 'tcp', family, to: { address: host, port }, bytes: size },
          () => target.curl({ host, port, family, payload: makePayload({ size }) }),
          // A runner of programs may drop the last line break of what they print.
          (output) => ({ sha256: sha256Of(`${output.trimEnd()}\n`) }),
        ),
      )
      .with({ op: 'resolve' }, ({ op: _op, expect, ...query }) =>
        this.runApplication(
          [query.application, 'lookup'],
          { expect, protocol: query.protocol, family: query.family, to: { address: query.server, port: 53 } },
          () => target.resolve(query),
          (output) => ({ answers: output.split('\n').filter(Boolean) }),
        ),
      )
      .exhaustive();
  }

  private named(socket: string): Held {
    return this.held.get(socket) as Held;
  }

  private async noted(answer: ClientRecord | Promise<ClientRecord>): Promise<ClientRecord> {
    const record = await answer;
    this.seen.records.push(record);
    if (record.outcome === 'error')
      throw new TargetError('harness', `the client could not ${record.event}: ${record.code}`);
    return record;
  }

  private numberOf(port: LocalPort | undefined): number | undefined {
    if (typeof port !== 'string') return port;
    if (!this.ports.has(port)) this.ports.set(port, LOCAL_PORTS.first + (portsTaken++ % LOCAL_PORTS.count));
    return this.ports.get(port);
  }

  private async open(opening: MoveOf<'open'>): Promise<void> {
    const { application, protocol, to, connected, retry } = opening;
    const localPort = this.numberOf(opening.port);
    const attempt = (): Promise<ClientSocket> =>
      this.target.client(application).open({ protocol, to, connected, localPort, timeoutMs: this.timeoutMs });
    let socket = await attempt();
    for (let left = retry?.count ?? 0; left > 0 && socket.opened.code === 'EADDRINUSE'; left--) {
      await setTimeout(retry?.delayMs, undefined, { signal: this.signal });
      socket = await attempt();
    }
    const opened = await this.noted(socket.opened);
    if (localPort && opened.outcome === 'ok' && opened.localPort !== localPort) {
      throw new TargetError('harness', `the socket ${opening.socket} is not on the local port that was asked for`);
    }
    const held = { opening, socket, destinations: new Map([[showEndpoint(to), to]]) };
    this.held.set(opening.socket, held);
    this.everOpened.push(held);
    this.seen.connections++;
  }

  private localPortOf({ socket, opening }: Held): number | undefined {
    return socket.opened.localPort ?? this.numberOf(opening.port);
  }

  private async expire(expiry: MoveOf<'expire'>): Promise<void> {
    for (const held of this.everOpened.filter(({ opening }) => isExpiredBy(expiry, opening))) {
      const localPort = this.localPortOf(held);
      if (localPort === undefined) continue;
      for (const to of held.destinations.values())
        await this.target.expire({ protocol: held.opening.protocol, localPort, to });
    }
  }

  private async sendSeries(name: string, to: Endpoint, sending: MoveOf<'send'>): Promise<Flow[]> {
    const flows: Flow[] = [];
    // After one silence, each further payload would cost another timeout and prove no more.
    while (flows.length < sending.count && flows.at(-1)?.outcome !== 'timeout')
      flows.push(await this.send(name, to, sending, flows.length === sending.count - 1));
    return flows;
  }

  private async send(name: string, to: Endpoint, sending: MoveOf<'send'>, isLast: boolean): Promise<Flow> {
    const { size, delayMs, expect } = sending;
    const halfClose = isLast ? sending.halfClose : undefined;
    const held = this.named(name);
    const { socket, opening } = held;
    const isOneWay = expect.echo === false && expect.routes.some((route) => route !== 'BLOCK');
    const payload = makePayload({ size, delayMs, echo: !isOneWay });
    const started = performance.now();
    let last = await this.noted(socket.send(payload, opening.connected ? undefined : to, { halfClose }));
    if (halfClose && !last.halfClose) throw new TargetError('unsupported', "the target's client cannot half-close");
    if (last.outcome === 'ok' && isOneWay)
      await this.target.endpoint.query([payload.sha256], { waitMs: this.timeoutMs });
    else if (last.outcome === 'ok') last = await this.noted(socket.receive({ timeoutMs: this.timeoutMs + delayMs }));
    const flow: Flow = {
      expect,
      protocol: opening.protocol,
      family: socket.opened.family,
      to,
      localPort: this.localPortOf(held),
      sha256: payload.sha256,
      bytes: size,
      outcome: last.outcome,
      ...(last.event === 'receive' && last.outcome === 'ok' && { reply: { sha256: last.sha256, from: last.remote } }),
      duration_ms: Math.round(performance.now() - started),
      traits: this.history.ofSending(opening, this.localPortOf(held), to, sending),
    };
    held.destinations.set(showEndpoint(to), to);
    this.lastSent.set(name, flow);
    return flow;
  }

  private async receive({ socket: name, replyTo, unsolicited, arrives }: MoveOf<'receive'>): Promise<void> {
    const held = this.named(name);
    const request = this.lastSent.get(replyTo) as Flow;
    const { text, sha256 } = makePayload();
    const wasSent = await this.target.endpoint.push(
      request.sha256,
      text,
      unsolicited ? { port: this.localPortOf(held) } : {},
    );
    const timeoutMs = arrives ? this.timeoutMs : QUIET_MS;
    const got = await this.noted(held.socket.receive({ timeoutMs: wasSent ? timeoutMs : 0 }));
    const fail = (effect: Effect, wrong: string): void => {
      const traits = effect === 'noReply' ? [...request.traits, 'late'] : request.traits;
      this.seen.failures.push({ effect, traits, text: `a late reply to the socket ${name} ${wrong}` });
    };
    if (got.outcome !== 'ok') return arrives ? fail('noReply', 'never arrived') : undefined;
    if (!arrives) fail('wrongReply', 'arrived, and must not');
    else if (got.sha256 !== sha256) fail('wrongReply', 'was not what the endpoint sent');
    else if (got.remote && !sameEndpoint(got.remote, request.to))
      fail('noReply', `came from ${showEndpoint(got.remote)}`);
  }

  private async runApplication(
    [application, trait]: [path: string, trait: 'curl' | 'lookup'],
    flow: Omit<Flow, 'sha256' | 'outcome' | 'duration_ms' | 'traits'>,
    run: () => Promise<AppResult>,
    replyIn: (output: string) => Flow['reply'],
  ): Promise<void> {
    const started = performance.now();
    const { outcome, sha256, output, detail } = await run();
    if (outcome === 'error') throw new TargetError('harness', `the application could not run: ${detail}`);
    const reply = outcome === 'ok' ? replyIn(output) : undefined;
    const traits = [...this.history.ofFlow(application, flow.protocol, flow.to, flow.expect, flow.bytes), trait];
    this.seen.flows.push({
      ...flow,
      traits,
      sha256,
      outcome,
      reply,
      duration_ms: Math.round(performance.now() - started),
    });
    this.seen.connections++;
  }
}
