// The kinds of value that the suite's files share.
import { z } from 'zod';

export const SCHEMA_VERSION = 1;
export const LEAST_PAYLOAD_SIZE = 16;
export const MAX_WAIT_MS = 3_600_000;

/** One of these words, in any letter case. */
export function word<const Word extends string>(...words: [Word, ...Word[]]) {
  const spelt = (given: unknown): unknown =>
    words.find((each) => typeof given === 'string' && each.toLowerCase() === given.trim().toLowerCase()) ?? given;
  return z.preprocess(spelt, z.enum(words));
}

export const version = z.literal(SCHEMA_VERSION, `this release reads version ${SCHEMA_VERSION}`);
export const prose = z.string().max(4000);
/** Safe as part of a file name on every system. */
export const identifier = z
  .string()
  .max(150)
  .regex(/^[A-Za-z0-9][\w.-]*$/, 'expected letters, digits, ".", "_" and "-", starting with a letter or digit');
export const label = z.string().trim().min(1).max(200);
export const labels = z.array(label.toLowerCase()).max(1000);
export const milliseconds = z.int().min(1).max(MAX_WAIT_MS);
export const repeats = z.int().min(1).max(1000);

/** Text that may hold variables. What it must be is checked once they are resolved. */
export const template = z.string().max(1000);
export const numberTemplate = z.union([z.int().min(0).max(65_535), template]);

export const action = word('DIRECT', 'BLOCK', 'PROXY', 'PROXY2');
export const transport = word('TCP', 'UDP');
export const ruleProtocol = word('TCP', 'UDP', 'BOTH');
export const family = z.literal([4, 6]);
export const socketMode = word('connected', 'unconnected');
export const payloadSize = z.int().min(0).max(1_048_576);
export const application = z.literal([1, 2, 3]).describe("One of the target's probe clients.");
export const resetPolicy = word('none', 'rules_only', 'profile', 'process', 'driver', 'vm');

const ruleSchema = z.strictObject({
  rule_key: label.optional(),
  application: template.optional().describe('A basename, a full path or *. By default, the first application.'),
  host: template.optional().describe('An address, a network or *.'),
  ports: z.array(numberTemplate).max(100).optional().describe('Ports, ranges such as 80-90, or *.'),
  domains: z.array(template).max(100).optional(),
  protocol: ruleProtocol.optional(),
  action,
  proxy_config_id: numberTemplate.optional(),
  enabled: z.boolean().optional(),
});
export const ruleSet = z.array(ruleSchema).max(500);

export type Action = z.output<typeof action>;
export type RuleDefinition = z.output<typeof ruleSchema>;
export type ResetPolicy = z.output<typeof resetPolicy>;
