// Compact entries in the words of ProxyBridge-TestLab's later catalogs: what they come to here, and which cannot run.
import { pause, type Step, stepsOf } from './client-steps.js';
import { LEAST_PAYLOAD_SIZE } from './fields.js';
import type { Client, Overrides } from './scenario.js';

const SILENT = ['drop', 'silent-timeout'];
const BEHAVIOURS = ['echo', 'delay', ...SILENT];
/** It has the name of application 1, so a rule for that name covers both. */
const TWIN = 3;

export function inOurWords(entry: Overrides): Overrides {
  const { action, transition, endpoint_behavior: behaviour = 'echo' } = entry;
  const via = <Text>(text: Text, id?: number) => (id === 2 && /^\s*proxy\s*$/i.test(String(text)) ? 'PROXY2' : text);
  const ids = [entry.first_proxy_config_id, entry.second_proxy_config_id];
  const meant: Overrides = {
    action: via(action, entry.proxy_config_id),
    rule_action: via(entry.rule_action, entry.proxy_config_id),
    transition: transition
      ?.split('->')
      .map((side, index) => via(side, ids[index]))
      .join('->'),
    messages: entry.messages ?? entry.stream_count,
    concurrency: entry.concurrency ?? entry.parallel_count,
    expected_outcome: entry.expected_outcome ?? (SILENT.includes(behaviour) ? 'no-echo' : undefined),
    endpoint_mode: entry.endpoint_mode ?? (behaviour === 'delay' ? 'delayed' : undefined),
  };
  return { ...entry, ...Object.fromEntries(Object.entries(meant).filter(([, value]) => value !== undefined)) };
}

/** Why our client and endpoint cannot do what an entry asks, if they cannot. */
export function whyUnimplemented(entry: Overrides): string | undefined {
  const { endpoint_behavior: behaviour = 'echo', close_mode, payload_size, process_count = 1 } = entry;
  if (entry.executor_kind === 'protocol-worker' || entry.protocol_worker) return "it needs TestLab's protocol worker";
  if (!BEHAVIOURS.includes(behaviour)) return `the endpoint has no behaviour "${behaviour}"`;
  if (close_mode === 'server-close' || close_mode === 'reset') return `the client cannot close by ${close_mode}`;
  if (payload_size !== undefined && payload_size < LEAST_PAYLOAD_SIZE)
    return `a payload has at least ${LEAST_PAYLOAD_SIZE} bytes, so that its hash is its own`;
  if (process_count > (entry.selector === 'full-path' ? 1 : 2))
    return 'a target has one process of each application, and two applications of one name';
  if ((entry.expected_min_timing_ms ?? 0) > (behaviour === 'delay' ? (entry.behavior_delay_ms ?? 0) : 0))
    return 'expected_min_timing_ms is more than the endpoint is asked to wait';
  const arrivals = (entry.expected_action ?? entry.action) === 'BLOCK' ? 0 : 1;
  const echoes = entry.expected_outcome === 'no-echo' ? 0 : arrivals;
  const checked = { expected_vps_received: arrivals, expected_vps_echoed: echoes, expected_response_count: echoes };
  const other = (Object.keys(checked) as (keyof typeof checked)[]).find(
    (name) => (entry[name] ?? checked[name]) !== checked[name],
  );
  return other && `${other} is ${entry[other]}, and such a flow is judged by a count of ${checked[other]}`;
}

/** Each message as a step of its own, so that they can differ. */
function apart(step: Step, { stream_interval_ms, second_remote_port }: Overrides): Step[] {
  const { do: sending } = step;
  if (sending.op !== 'send' || !(stream_interval_ms || second_remote_port)) return [step];
  const { count = 1, half_close } = sending;
  if (count === 1) return [step];
  return Array.from({ length: count }, (_, index) => {
    const remote_port = index === 1 ? second_remote_port : undefined;
    const one = { ...sending, count: 1, remote_port, half_close: index === count - 1 ? half_close : undefined };
    return [...pause(index > 0 ? stream_interval_ms : 0), { ...step, do: one }];
  }).flat();
}

/** The same step in a second process. Neither may get what was meant for the other. */
function withTwin(step: Step): Step[] {
  const { do: operation } = step;
  const twin = (socket: string): string => `${socket}-twin`;
  if (operation.op === 'open')
    return [step, { ...step, do: { ...operation, socket: twin(operation.socket), application: TWIN } }];
  if (operation.op === 'send')
    return [{ ...step, do: { ...operation, socket: [operation.socket].flat().flatMap((each) => [each, twin(each)]) } }];
  if (operation.op !== 'close') return [step];
  return [operation.socket, twin(operation.socket)].flatMap((socket): Step[] => [
    { do: { op: 'silence', socket } },
    { do: { ...operation, socket } },
  ]);
}

/** The steps of a single client, if the entry asks for more than a client can say. */
export function reshapedSteps(entry: Overrides, client: Client): Step[] | undefined {
  const { behavior_delay_ms, process_count = 1, reconnect_count = 1, reconnect_wait_ms } = entry;
  const isReshaped = behavior_delay_ms || entry.stream_interval_ms || entry.second_remote_port;
  if (client.mode !== 'single' && client.mode !== 'base') return undefined;
  if (!isReshaped && process_count === 1 && reconnect_count === 1) return undefined;
  const delayed = (step: Step): Step =>
    step.do.op === 'send' && step.do.delay_ms && behavior_delay_ms
      ? { ...step, do: { ...step.do, delay_ms: behavior_delay_ms } }
      : step;
  const round = stepsOf({ client })
    .flatMap((step) => apart(delayed(step), entry))
    .flatMap((step) => (process_count > 1 ? withTwin(step) : step));
  return Array.from({ length: reconnect_count }, (_, index) => [
    ...pause(index > 0 ? reconnect_wait_ms : 0),
    ...round,
  ]).flat();
}
