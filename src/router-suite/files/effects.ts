// A field that changes nothing is a check that its author believes in and does not get, so it is refused.
// Whether it changes anything is tried out, which keeps this right as modes and fields are added.
import { mistakeAt, type Place, quoted } from './document.js';
import { DESCRIBING_FIELDS } from './scenario.js';

export type Fields = Record<string, unknown>;

/** One scenario's fields, and the rules and steps that any such fields come to. */
export interface Use {
  fields: Fields;
  effectOf(fields: Fields): unknown;
}

/** Saying one of these asks for nothing, and the PowerShell runner's files say them all. */
const DEFAULTS: Fields = {
  mode: 'single',
  family: 4,
  protocol: 'TCP',
  application: 1,
  socket_mode: 'connected',
  close_mode: 'graceful',
  payload_size: 64,
  messages: 1,
  concurrency: 1,
  endpoint_mode: 'echo',
  timing_class: 'immediate',
  topology: 'external',
  tcp_peer_policy: 'exact',
  first_tcp_peer_policy: 'exact',
  second_tcp_peer_policy: 'exact',
  local_port: 0,
  inter_flow_wait_ms: 0,
  bind_retry_count: 0,
  bind_retry_delay_ms: 0,
  selector: 'basename',
  target_kind: 'ip',
  rule_enabled: true,
  proxy_config_id: 1,
  first_proxy_config_id: 1,
  second_proxy_config_id: 1,
  stream_count: 1,
  stream_interval_ms: 0,
  parallel_count: 1,
  process_count: 1,
  reconnect_count: 1,
  reconnect_wait_ms: 0,
  behavior_delay_ms: 0,
};
const OTHERS: Fields = { DIRECT: 'BLOCK', TCP: 'UDP', UDP: 'TCP', echo: 'no-echo', 'no-echo': 'echo' };
/** These also give tags, which is enough where the rules or steps bear them out. */
const TAGGING = ['protocol', 'family', 'action', 'socket_mode'];

/** TestLab has a client of two flows describe a single flow as well. That is harmless where one of the two bears it out. */
function restatesOneFlow(name: string, fields: Fields): boolean {
  const own = name === 'expected_outcome' ? 'expect' : name;
  const isPair = fields.mode === 'issue206' || fields.mode === 'issue209';
  return isPair && [fields[`first_${own}`], fields[`second_${own}`]].includes(fields[name]);
}

function otherThan(name: string, value: unknown): unknown {
  if (name === 'transition')
    return String(value).replace(/\w+\s*$/, (last) => (/block/i.test(last) ? 'PROXY' : 'BLOCK'));
  if (name.endsWith('action')) return OTHERS[String(value)] ?? 'DIRECT';
  return DEFAULTS[name] ?? (Object.hasOwn(OTHERS, String(value)) ? OTHERS[String(value)] : `1${value}`);
}

function matters(name: string, { fields, effectOf }: Use): boolean {
  const value = fields[name];
  if (['', String(DEFAULTS[name])].includes(String(value)) || (name === 'mode' && value === 'base')) return true;
  if (restatesOneFlow(name, fields)) return true;
  const effect = JSON.stringify(effectOf(fields));
  if (TAGGING.includes(name) && effect.includes(`"${name}":${JSON.stringify(value)}`)) return true;
  return effect !== JSON.stringify(effectOf({ ...fields, [name]: otherThan(name, value) }));
}

function reasonFor(name: string, use: Use): string {
  const { fields } = use;
  const rivals = Object.keys(fields).filter((other) => other !== name && other !== 'mode');
  const without = (...names: string[]): Fields =>
    Object.fromEntries(Object.entries(fields).filter(([each]) => !names.includes(each)));
  const rival = rivals.find((other) => matters(name, { ...use, fields: without(other) }));
  if (rival) return `beside ${typeof fields[rival] === 'object' ? rival : `${rival} ${quoted(fields[rival])}`}`;
  if (fields.steps) return 'beside steps';
  const other = fields.protocol === 'UDP' ? 'TCP' : 'UDP';
  if (name !== 'protocol' && matters(name, { ...use, fields: { ...fields, protocol: other } }))
    return `outside ${other}`;
  if (matters(name, { ...use, fields: { ...fields, local_port: 1 } })) return 'without a local_port';
  if (matters(name, { ...use, fields: { ...fields, local_port: 1, bind_retry_count: 1 } }))
    return 'without a bind_retry_count';
  return `in the mode "${fields.mode ?? (fields.transition ? 'issue206' : 'single')}"`;
}

/** A field that several scenarios share must matter to one of them, with each of its values. */
export function refuseIdleField(name: string, place: Place, uses: readonly Use[]): void {
  if (!DESCRIBING_FIELDS.includes(name)) return;
  for (const value of new Set(uses.map(({ fields }) => fields[name]))) {
    const sharing = uses.filter(({ fields }) => fields[name] === value);
    if (sharing.some((use) => matters(name, use))) continue;
    throw mistakeAt(place, `${quoted(value)} would have no effect ${reasonFor(name, sharing[0])}`);
  }
}
