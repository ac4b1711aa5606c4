// A move is a step with its variables resolved, its defaults filled in and its references checked.
import { isIP } from 'node:net';
import { match } from 'ts-pattern';
import type { CloseMode, Family, OpenOptions, Protocol } from '../../lab/client/types.js';
import type { Variables } from '../../lab/target/env.js';
import type { Action, Rule } from '../../lab/target/rules.js';
import type { Part, Verb } from '../../lab/target/target.js';
import type { Endpoint } from '../../lab/udp.js';
import { didYouMean } from '../../support/spelling.js';
import type { Step } from '../files/client-steps.js';
import { mistakeAt, quoted } from '../files/document.js';
import { LEAST_PAYLOAD_SIZE } from '../files/fields.js';
import { endpointAddress, PORT_A } from '../files/names.js';
import { DOMAIN_NAME, isAddress, portMatcher } from './patterns.js';
import { type Locate, resolveRules } from './rules.js';
import { Lacking, resolved } from './variables.js';

const SIZES = { least: LEAST_PAYLOAD_SIZE, usual: 64, datagram: 65_507 };
const EXPECTABLE: Record<string, string[] | undefined> = {
  send: ['route', 'echo'],
  curl: ['route', 'echo'],
  resolve: ['route', 'echo', 'answer'],
  receive: ['echo'],
};

/** Without `echo`, a payload that arrives must be answered. */
export interface Expectation {
  routes: Action[];
  echo?: boolean;
  answer?: string;
  /** The reply of a TCP connection may seem to come from anywhere. */
  anyPeer?: true;
}

/** A number, or a name that stands for one throughout the scenario. */
export type LocalPort = string | number;

export type Move =
  | { op: 'rules'; rules: Rule[]; flush: boolean }
  | { op: 'flush' }
  | { op: 'save' }
  | { op: 'reload' }
  | { op: 'expire'; port?: LocalPort; socket?: string }
  | { op: 'control'; part: Part; verb: Verb }
  | { op: 'wait'; ms: number }
  | { op: 'kill'; application: string }
  | ({ op: 'open'; socket: string; application: string; port?: LocalPort; retry?: Step['retry'] } & OpenOptions)
  | {
      op: 'send';
      sends: { socket: string; to: Endpoint }[];
      size: number;
      count: number;
      delayMs: number;
      /** With the last payload. */
      halfClose?: true;
      expect: Expectation;
    }
  | { op: 'receive'; socket: string; replyTo: string; unsolicited: boolean; arrives: boolean }
  | { op: 'silence'; socket: string }
  | { op: 'close'; socket: string; mode: CloseMode }
  | { op: 'curl'; host: string; port: number; family: Family; size: number; expect: Expectation }
  | {
      op: 'resolve';
      name: string;
      family: Family;
      server: string;
      protocol: Protocol;
      application: string;
      expect: Expectation;
    };

export type MoveOf<Op extends Move['op']> = Extract<Move, { op: Op }>;

const lowered = (protocol: 'TCP' | 'UDP'): Protocol => (protocol === 'TCP' ? 'tcp' : 'udp');

/** Follows a scenario's sockets from step to step. */
export class MoveResolver {
  private readonly open = new Map<string, MoveOf<'open'>>();
  private readonly opened: MoveOf<'open'>[] = [];
  private readonly senders = new Set<string>();
  private readonly halfClosed = new Set<MoveOf<'open'>>();

  constructor(
    private readonly variables: Variables,
    private readonly applications: readonly string[],
  ) {}

  resolve(step: Step, at: Locate): Move {
    const { do: operation, expect = {} } = step;
    const stray = Object.keys(expect).find((field) => !EXPECTABLE[operation.op]?.includes(field));
    if (stray) throw mistakeAt(at('expect', stray), `would not be checked by a step that does "${operation.op}"`);

    const checked = (field: string, template: string | number, wanted: string, accepts: (text: string) => unknown) => {
      const text = resolved(template, this.variables, at('do', field)).trim();
      if (!accepts(text)) throw mistakeAt(at('do', field), `expected ${wanted}, not ${quoted(template)}`);
      return text;
    };
    const address = (template: string | undefined, family: Family | undefined): string =>
      checked(
        'remote_ip',
        template ?? endpointAddress(family),
        family ? `an IPv${family} address` : 'an address',
        (text) => isAddress(text) && (!family || isIP(text) === family),
      );
    const portNumber = (template: string | number = PORT_A, field = 'remote_port'): number =>
      Number(checked(field, template, 'a port', (text) => !text.includes('-') && portMatcher(text)));
    const localPort = (port: LocalPort | undefined): LocalPort | undefined =>
      typeof port === 'string' && /^(\d|\$\{)/.test(port) ? portNumber(port, 'port') : port;
    const socketNamed = (name: string): MoveOf<'open'> => {
      const socket = this.open.get(name);
      if (socket) return socket;
      throw mistakeAt(at('do', 'socket'), `no socket "${name}" is open here${didYouMean(name, this.open.keys())}`);
    };
    const sizeFor = (protocol: Protocol, size = SIZES.usual): number => {
      if (size >= SIZES.least && (protocol === 'tcp' || size <= SIZES.datagram)) return size;
      const limits = `at least ${SIZES.least} bytes, so that its hash is its own, and at most ${SIZES.datagram} in UDP`;
      throw mistakeAt(at('do', 'payload_size'), `a payload has ${limits}, not ${size}`);
    };
    const expectation = (): Expectation => {
      if (!expect.route) throw mistakeAt(at('expect', 'route'), 'is missing');
      const routes = [expect.route].flat();
      const answer =
        expect.answer === undefined ? undefined : resolved(expect.answer, this.variables, at('expect', 'answer'));
      if (answer !== undefined && !isAddress(answer))
        throw mistakeAt(at('expect', 'answer'), `expected an address, not ${quoted(expect.answer)}`);
      if (answer && !(expect.echo ?? routes.some((route) => route !== 'BLOCK'))) {
        throw mistakeAt(at('expect', 'answer'), 'would not be checked, since no reply is expected');
      }
      return { routes, echo: expect.echo, answer, anyPeer: step.anyPeer };
    };
    const needs = (field: string, wanted: Protocol, given: Protocol): void => {
      if (given !== wanted) throw mistakeAt(at('do', field), `would have no effect in ${given.toUpperCase()}`);
    };

    return match(operation)
      .returnType<Move>()
      .with({ op: 'rules' }, ({ op, rule_set, flush = false }) => {
        return { op, flush, rules: resolveRules(rule_set, this.variables, (...keys) => at('do', 'rule_set', ...keys)) };
      })
      .with({ op: 'flush' }, { op: 'save' }, { op: 'reload' }, { op: 'control' }, { op: 'wait' }, (move) => move)
      .with({ op: 'expire' }, ({ op, port, socket }) => {
        const move = { op, port: localPort(port), socket };
        if (this.opened.some((earlier) => isExpiredBy(move, earlier))) return move;
        throw mistakeAt(at('do'), 'no socket that was opened before this step is on that port or has that name');
      })
      .with({ op: 'kill' }, ({ op, application: number }) => {
        const application = this.application(number);
        for (const [name, socket] of this.open) if (socket.application === application) this.open.delete(name);
        return { op, application };
      })
      .with(
        { op: 'open' },
        ({ op, socket, protocol, family, application, port, socket_mode, remote_ip, remote_port }) => {
          if (this.open.has(socket)) throw mistakeAt(at('do', 'socket'), `the socket "${socket}" is open already`);
          if (socket_mode === 'unconnected') needs('socket_mode', 'udp', lowered(protocol));
          const move = {
            op,
            socket,
            application: this.application(application),
            protocol: lowered(protocol),
            to: { address: address(remote_ip, family), port: portNumber(remote_port) },
            port: localPort(port),
            connected: socket_mode !== 'unconnected',
            retry: step.retry,
          };
          this.open.set(socket, move);
          this.opened.push(move);
          return move;
        },
      )
      .with(
        { op: 'send' },
        ({ op, socket: names, payload_size, count = 1, delay_ms = 0, half_close, remote_ip, remote_port }) => {
          const sockets = [names].flat().map(socketNamed);
          if (new Set(sockets).size < sockets.length)
            throw mistakeAt(at('do', 'socket'), 'names a socket twice; use count');
          for (const opening of sockets) {
            if (this.halfClosed.has(opening)) throw mistakeAt(at('do', 'socket'), `"${opening.socket}" is half closed`);
            if (half_close) needs('half_close', 'tcp', opening.protocol);
            if (half_close) this.halfClosed.add(opening);
          }
          if (half_close && delay_ms > 0)
            throw mistakeAt(at('do', 'half_close'), 'cannot go with a delay: the endpoint closes when the client has');
          const sends = sockets.map(({ socket, to: usual, connected }) => {
            const family = isIP(usual.address) as Family;
            const to = {
              address: address(remote_ip ?? usual.address, family),
              port: portNumber(remote_port ?? usual.port),
            };
            if (connected && (to.address !== usual.address || to.port !== usual.port)) {
              throw mistakeAt(at('do'), `the socket "${socket}" is connected, and cannot send anywhere else`);
            }
            this.senders.add(socket);
            return { socket, to };
          });
          const [size] = sockets.map(({ protocol }) => sizeFor(protocol, payload_size));
          return {
            op,
            sends,
            size,
            count,
            delayMs: delay_ms,
            halfClose: half_close || undefined,
            expect: expectation(),
          };
        },
      )
      .with({ op: 'receive' }, ({ op, socket, reply_to = socket, unsolicited = false }) => {
        const { protocol } = socketNamed(socket);
        if (unsolicited) needs('unsolicited', 'udp', protocol);
        if (!this.senders.has(reply_to)) throw mistakeAt(at('do'), `"${reply_to}" has sent nothing to reply to`);
        return { op, socket, replyTo: reply_to, unsolicited, arrives: expect.echo ?? true };
      })
      .with({ op: 'silence' }, ({ op, socket }) => ({ op, socket: socketNamed(socket).socket }))
      .with({ op: 'close' }, ({ op, socket, close_mode = 'graceful' }) => {
        const { protocol } = socketNamed(socket);
        if (close_mode === 'abortive') needs('close_mode', 'tcp', protocol);
        this.open.delete(socket);
        return { op, socket, mode: close_mode };
      })
      .with({ op: 'curl' }, ({ op, family, payload_size, remote_ip = endpointAddress(family), remote_port }) => {
        const isHost = (text: string): boolean => isAddress(text) || DOMAIN_NAME.test(text);
        const host = checked('remote_ip', remote_ip, 'an address or a domain', isHost);
        if (isAddress(host)) address(remote_ip, family);
        return {
          op,
          host,
          port: portNumber(remote_port),
          family: family ?? ((isIP(host) || 4) as Family),
          size: sizeFor('tcp', payload_size),
          expect: expectation(),
        };
      })
      .with({ op: 'resolve' }, ({ op, name, protocol, family = 4, application, remote_ip }) => ({
        op,
        name: checked('name', name, 'a domain', (text) => DOMAIN_NAME.test(text)),
        family,
        server: address(remote_ip ?? endpointAddress(family), undefined),
        protocol: lowered(protocol),
        application: this.application(application),
        expect: expectation(),
      }))
      .exhaustive();
  }

  private application(number = 1): string {
    if (number > this.applications.length) throw new Lacking(`the target has no application ${number}`);
    return this.applications[number - 1];
  }
}

export const isExpiredBy = ({ port, socket }: MoveOf<'expire'>, opening: MoveOf<'open'>): boolean =>
  (port === undefined || port === opening.port) && (socket === undefined || socket === opening.socket);
