import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import { messageOf, UserError } from '../support/errors.js';
import type { PageRequest } from './browser/protocol.js';
import { LONGEST_TYPED, pageText } from './draw/page.js';
import { drawStatus } from './draw/status.js';
import type { Session } from './session.js';

const LOOPBACK = '127.0.0.1';
const USUAL_PORT = 7283;
/** Any port, since a forwarded one may differ from ours. Other names are how a web site would reach this server. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const MAX_BODY_MIB = 4;
const SCRIPTS = new URL('./browser/', import.meta.url);
const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

const REQUEST: z.ZodType<PageRequest> = z.object({
  place: z.string(),
  opened: z.array(z.string()).default([]),
  closed: z.array(z.string()).default([]),
  mode: z.enum(['nearby', 'groups', 'chart']).default('nearby'),
  height: z.number().default(480),
  pins: z.string().max(LONGEST_TYPED).default(''),
  groupBy: z.string().max(LONGEST_TYPED).default(''),
  compare: z.string().optional(),
  condition: z.string().max(LONGEST_TYPED).default(''),
});

type Asset = [type: string, text: string];

/** All that can be fetched is read here, once. No part of a request ever names a file. */
function readAssets(): Map<string, Asset> {
  const scripts = readdirSync(SCRIPTS).filter((name) => name.endsWith('.js'));
  if (!scripts.includes('main.js')) throw new UserError("the explorer's page is not built: run npm run build");
  const assets = new Map<string, Asset>([['/', ['text/html', pageText()]]]);
  for (const name of scripts)
    assets.set(`/browser/${name}`, ['text/javascript', readFileSync(new URL(name, SCRIPTS), 'utf8')]);
  return assets;
}

function isForeign({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return !OWN_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`);
}

async function readRequest(request: IncomingMessage): Promise<PageRequest> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_MIB * 2 ** 20) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_MIB * 2 ** 20) throw new UserError(`the request is over the limit of ${MAX_BODY_MIB} MiB`);
  const { data, error } = REQUEST.safeParse(JSON.parse(Buffer.concat(chunks).toString()));
  if (data) return data;
  throw new UserError(z.prettifyError(error));
}

/** What each address answers to a POST. `signal` is aborted once the page no longer waits. */
function answersOf(session: Session) {
  return new Map<string, (request: PageRequest, signal: AbortSignal) => unknown>([
    ['/view', (request) => session.ask({ ...request, ask: 'view' })],
    ['/save/trace', (request) => session.ask({ ...request, ask: 'trace' })],
    ['/save/scenario', (request) => session.ask({ ...request, ask: 'scenario' })],
    ['/find', (request, signal) => session.query({ ...request, ask: 'find' }, signal)],
    ['/groups', (request, signal) => session.query({ ...request, ask: 'groups' }, signal)],
    ['/stop', () => session.giveUp()],
  ]);
}

function streamStatus(session: Session, response: ServerResponse): void {
  const send = (): unknown => response.write(`data: ${JSON.stringify(drawStatus(session))}\n\n`);
  response.writeHead(200, { ...HEADERS, 'content-type': 'text/event-stream' });
  session.on('change', send);
  response.on('close', () => session.off('change', send));
  send();
}

async function listen(server: Server, port: number): Promise<void> {
  server.listen(port, LOOPBACK);
  await once(server, 'listening');
}

/** Serves the page on loopback. With no `port`, it takes the usual one if that is free, so that links keep working. */
export async function serve(session: Session, port?: number): Promise<{ url: string; close(): void }> {
  const assets = readAssets();
  const answers = answersOf(session);
  const server = createServer(async (request, response) => {
    const reply = (status: number, [type, text]: Asset): unknown =>
      response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(text);
    if (isForeign(request)) return reply(403, ['text/plain', 'the explorer answers only its own page, on localhost']);
    const [route] = (request.url ?? '').split('?');
    const asset = assets.get(route);
    if (request.method === 'GET' && asset) return reply(200, asset);
    if (request.method === 'GET' && route === '/status') return streamStatus(session, response);
    const answer = answers.get(route);
    if (request.method !== 'POST' || !answer) return reply(404, ['text/plain', 'not found']);
    const waiting = new AbortController();
    response.on('close', () => waiting.abort());
    try {
      const answered = await answer(await readRequest(request), waiting.signal);
      reply(200, ['application/json', JSON.stringify(answered ?? {})]);
    } catch (error) {
      reply(400, ['text/plain', messageOf(error)]);
    }
  });
  await listen(server, port ?? USUAL_PORT).catch((error) => {
    if (port === undefined) return listen(server, 0);
    const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used: ${messageOf(error)}`;
    throw new UserError(`port ${port} ${cause}. Give another --port, or 0 for any that is free`);
  });
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
  return { url, close: () => server.close().closeAllConnections() };
}
