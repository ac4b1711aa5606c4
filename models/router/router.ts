// A per-process router: it sends each flow of each application DIRECT, to a SOCKS5 PROXY, or nowhere (BLOCK).
import { defineModel, type Mutant, type Spec, value } from 'everypath';
import {
  ArrivesWhereSent,
  NewFlowFollowsRules,
  NoBystanderHarmed,
  NoDirectLeak,
  NoSharedVerdict,
  RecoversFromOutage,
  ReplyReachesAsker,
  RulesReadBack,
} from 'everypath/invariants/router';
import { beginAction, lifecycleActions, ruleActions } from './router.admin.js';
import { emptyMemory, FAULTS, type Fault, slotOf } from './router.core.js';
import { LIFECYCLES, PARTS } from './router.lifecycles.js';
import { DROPPABLE } from './router.operations.js';
import {
  ACTION_PAIRS,
  DIFFERING_PAIRS,
  FOCUSES,
  kindsOf,
  nameOf,
  type Setup,
  smallSetups,
  wideSetup,
} from './router.setups.js';
import { STORY } from './router.story.js';
import { socketActions } from './router.traffic.js';
import { type Points, type State, World } from './router.world.js';

const DEFAULTS = {
  fault: 'none',
  /** Whether an open flow keeps its verdict through a rule change, until a flush. */
  flowsSurvive: true,
  /** Lists, separated by commas, that narrow the setups. Empty means all. */
  focus: '',
  pair: '',
  sockets: '',
  /** How often each socket can be opened, if not the setup's own number. */
  generations: 0,
  /** Capabilities that the target lacks. The steps that need them are dropped. */
  lacks: '',
};

function listed(name: string, text: string, known: readonly string[]): string[] {
  const words = text.split(',').map((word) => word.trim());
  return words.filter(Boolean).map((word) => {
    const found = known.find((each) => each.toLowerCase() === word.toLowerCase());
    if (found === undefined) throw new Error(`the parameter "${name}" takes ${known.join(', ')}; not "${word}"`);
    return found;
  });
}

function setupsFor({ focus, pair, sockets, generations }: typeof DEFAULTS): Setup[] {
  if (!Number.isInteger(generations) || generations < 0) throw new Error('"generations" takes a whole number');
  const [focuses, pairs] = [listed('focus', focus, [...FOCUSES, 'wide']), listed('pair', pair, ACTION_PAIRS)];
  const kinds = sockets
    .toLowerCase()
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean);
  const wide = focuses.includes('wide') ? (kinds.length > 0 ? kinds : ['tcp4+udp4']) : [];
  const isWanted = (wanted: string[], value = ''): boolean => wanted.length === 0 || wanted.includes(value);
  const setups = [...smallSetups(), ...wide.map((each) => wideSetup([...new Set(each.split('+'))]))].filter(
    (setup) => isWanted(focuses, setup.focus) && isWanted(pairs, setup.pair) && isWanted(kinds, kindsOf(setup)),
  );
  if (setups.length === 0) throw new Error('no setup has that focus, that pair and those sockets');
  return setups.map((setup) => ({ ...setup, generations: generations || setup.generations }));
}

const LEAK = ['NoDirectLeak', 'NewFlowFollowsRules'];
const INHERITED = ['NoSharedVerdict', 'NewFlowFollowsRules'];

/** A stale DIRECT leaks, and a stale verdict of another kind harms a flow that no rule names. */
function portCacheIn(pair: string): Mutant {
  const harm = pair.startsWith('DIRECT') ? ['NoDirectLeak'] : pair.endsWith('DIRECT') ? ['NoBystanderHarmed'] : [];
  return { params: { fault: 'portCache', focus: 'ports', pair }, fires: [...INHERITED, ...harm] };
}

const collisionOf = (sockets: string): Mutant => ({
  params: { fault: 'protocolCollision', focus: 'sharing', sockets },
  fires: [...INHERITED, 'NoBystanderHarmed'],
});

const MUTANTS: Record<string, Mutant> = {
  ...Object.fromEntries(DIFFERING_PAIRS.map((pair) => [`verdict cached by port, ${pair}`, portCacheIn(pair)])),
  'table keyed by port alone, UDP->TCP': collisionOf('udp4+tcp4'),
  'table keyed by port alone, TCP->UDP': collisionOf('tcp4+udp4'),
  'one verdict per UDP socket': {
    params: { fault: 'socketVerdict', focus: 'replies' },
    fires: [...LEAK, 'NoBystanderHarmed'],
  },
  'dead UDP association': {
    params: { fault: 'deadAssociation', focus: 'lifecycle' },
    fires: ['RecoversFromOutage', 'NewFlowFollowsRules'],
  },
  'rules not applied after restart': {
    params: { fault: 'rulesLostOnRestart', focus: 'lifecycle' },
    fires: [...LEAK, 'RulesReadBack'],
  },
  'rule bound to the wrong proxy': {
    params: { fault: 'wrongProxy', focus: 'ports', pair: 'PROXY->PROXY2' },
    fires: INHERITED,
  },
  'a killed service blocks everything': {
    params: { fault: 'killBlocksAll', focus: 'lifecycle' },
    fires: ['NoBystanderHarmed', 'NewFlowFollowsRules'],
  },
  'application cached by port': {
    params: { fault: 'portOwner', focus: 'applications' },
    fires: [...INHERITED, 'NoDirectLeak', 'NoBystanderHarmed'],
  },
  'destination cached by port': {
    params: { fault: 'staleDestination', focus: 'ports', pair: 'PROXY->PROXY' },
    fires: ['ArrivesWhereSent'],
  },
  'verdict outlives its rule': {
    params: { fault: 'staleVerdict', focus: 'rules', flowsSurvive: false },
    fires: [...LEAK, 'NoBystanderHarmed'],
  },
  'restart cuts every connection': {
    params: { fault: 'restartCutsAll', focus: 'lifecycle' },
    fires: ['NoBystanderHarmed'],
  },
  'reply shows the relay': { params: { fault: 'replyShowsRelay', focus: 'replies' }, fires: ['ReplyReachesAsker'] },
  'reply goes to the latest sender': {
    params: { fault: 'replyToLatest', focus: 'replies' },
    fires: ['ReplyReachesAsker'],
  },
};

export default defineModel(DEFAULTS, (params): Spec<State, Points> => {
  const [fault = 'none', second] = listed('fault', params.fault, FAULTS) as Fault[];
  if (second) throw new Error('the parameter "fault" takes one fault at a time');
  const lacks = listed('lacks', params.lacks, DROPPABLE);
  // Without hot updates a rule change is a restart, which no verdict survives.
  const policy = { flowsSurvive: params.flowsSurvive && !lacks.includes('hot_update') };
  const setups = setupsFor(params);
  const sockets = new Map(setups.flatMap((setup) => setup.sockets).map((plan) => [slotOf(plan), plan]));
  const world = new World(new Map(setups.map((it) => [nameOf(it), it])), sockets, fault, policy.flowsSurvive, lacks);
  const actions = [
    beginAction(world),
    ...[...sockets].flatMap(([slot, plan]) => socketActions(world, slot, plan)),
    ...ruleActions(world),
    ...PARTS.flatMap((part) => lifecycleActions(world, part)),
  ];
  const isNarrowed = [params.focus, params.pair, params.sockets, params.lacks].some(Boolean);
  return {
    name: 'router',
    state: {
      setup: null,
      rules: value([]),
      saved: null,
      sockets: Object.fromEntries(
        [...sockets.keys()].map((slot) => [slot, { generation: 0, open: null, answerable: null, handedOver: null }]),
      ),
      router: emptyMemory(),
      sound: fault === 'none' ? null : emptyMemory(),
      service: LIFECYCLES.service.state,
      driver: LIFECYCLES.driver.state,
      backend: LIFECYCLES.backend.state,
    },
    actions: actions.map((action) => ({ optional: isNarrowed, ...action })),
    invariants: [
      new NoDirectLeak(policy),
      new NewFlowFollowsRules(policy),
      new NoSharedVerdict(policy),
      new ArrivesWhereSent(),
      new ReplyReachesAsker(),
      new RulesReadBack(),
      new NoBystanderHarmed(policy),
      new RecoversFromOutage(policy),
    ],
    narrate: STORY,
    mutants: MUTANTS,
  };
});
