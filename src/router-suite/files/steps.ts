// Every scenario runs as a list of these steps, whether it spells them out or describes a client.
import { z } from 'zod';
import { isObject } from '../../support/validate.js';
import {
  action,
  application,
  family,
  label,
  milliseconds,
  numberTemplate,
  payloadSize,
  prose,
  ruleSet,
  socketMode,
  template,
  transport,
  word,
} from './fields.js';

export const sendCount = z.int().min(1).max(1000);

const op = <const Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  z.strictObject({ op: z.literal(name), ...shape });

const remote = { remote_ip: template.optional(), remote_port: numberTemplate.optional() };
const port = z.union([label, z.int().min(1).max(65_535)]).describe('A number, or a name that stands for one.');

const operationSchema = z.discriminatedUnion('op', [
  op('rules', { rule_set: ruleSet, flush: z.boolean().optional() }),
  op('flush', {}),
  op('expire', { port: port.optional(), socket: label.optional() }),
  op('save', {}),
  op('reload', {}),
  op('control', { part: word('service', 'driver', 'backend'), verb: word('start', 'stop', 'kill', 'restart') }),
  op('wait', { ms: milliseconds }),
  op('kill', { application: application.optional() }),
  op('open', {
    socket: label,
    protocol: transport,
    family: family.optional(),
    application: application.optional(),
    port: port.optional(),
    socket_mode: socketMode.optional(),
    ...remote,
  }),
  op('send', {
    socket: z.union([label, z.array(label).min(1)]),
    payload_size: payloadSize.optional(),
    count: sendCount.optional(),
    delay_ms: z.int().min(0).max(60_000).optional(),
    half_close: z.boolean().optional(),
    ...remote,
  }),
  op('receive', { socket: label, reply_to: label.optional(), unsolicited: z.boolean().optional() }),
  op('silence', { socket: label }),
  op('close', { socket: label, close_mode: word('graceful', 'abortive').optional() }),
  op('curl', { family: family.optional(), payload_size: payloadSize.optional(), ...remote }),
  op('resolve', {
    name: template,
    protocol: transport,
    family: family.optional(),
    application: application.optional(),
    remote_ip: template.optional(),
  }),
]);

const withPlainOp = (given: unknown): unknown =>
  isObject(given) && typeof given.op === 'string' ? { ...given, op: given.op.trim().toLowerCase() } : given;

const stepSchema = z.strictObject({
  action: prose.optional().describe("The model's name for this step."),
  choices: z.array(z.unknown()).optional(),
  do: z.preprocess(withPlainOp, operationSchema),
  expect: z
    .strictObject({
      route: z.union([action, z.array(action).min(1)]).optional(),
      echo: z.boolean().optional(),
      answer: template.optional(),
    })
    .optional(),
});

export const stepsSchema = z.array(stepSchema).min(1).max(1000);

export type Operation = z.output<typeof operationSchema>;
export type Step = z.output<typeof stepSchema>;
