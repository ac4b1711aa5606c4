import { check, defineModel, replay } from 'everypath';
import { Application, CONTINUE, FLOOD, line, network, pinger, replier } from 'everypath/openflow';

export class Hub extends Application {
  packet_in(sw, _port, _packet, buffer) {
    this.releasePacket(sw, buffer, [FLOOD]);
    return CONTINUE;
  }
}

/** An application of these handlers and fields, which acts as a hub unless they say otherwise. */
export const app = (members) => Object.assign(new Hub(), members);

/** A hub between A, on port 1, and B, on port 2, unless the options say otherwise. */
export const modelOf = (options = {}) =>
  defineModel({}, () =>
    network({
      application: new Hub(),
      topology: line(['A', 'B']),
      hosts: [pinger('A', { to: 'B' }), replier('B')],
      ...options,
    }),
  );

export const checkNetwork = (options, checkOptions = {}) => check(modelOf(options), { all: true, ...checkOptions });

export const fired = ({ violations, error }) => error?.message ?? violations.map(({ invariant }) => invariant).sort();

export const told = ({ story }) => story.flatMap((step) => step.told ?? []);

/** The story of these steps, each an action or an action with its choices. */
export async function storyOf(options, ...steps) {
  const trace = steps.map((step) =>
    Array.isArray(step) ? { action: step[0], choices: step.slice(1) } : { action: step },
  );
  const result = await replay(modelOf(options), { trace });
  if (result.error) throw new Error(result.error.message);
  return told(result);
}

/** A host that sends these headers to B, unless they name another. */
export const sender = (name, ...headers) => ({
  name,
  script: headers.map((header) => ({ dst: 'B', type: 'ip', ...header })),
});
