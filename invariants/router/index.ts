export type { FlowPolicy } from './flow-watcher.js';
export { ArrivesWhereSent, ReplyReachesAsker } from './replies.js';
export type { Route, RouterFlow, RouterPart, RouterSocket, RouterTestPoints, Ruling } from './router-points.js';
export { flowName, isProxied } from './router-points.js';
export {
  NewFlowFollowsRules,
  NoBystanderHarmed,
  NoDirectLeak,
  NoSharedVerdict,
  RecoversFromOutage,
} from './routing.js';
export { RulesReadBack } from './rules.js';
export { NoCollateralLoss, NoStaleTranslation, NoUntranslatedFlow } from './service-nat.js';
export { type ServiceTestPoints, UNTRANSLATED } from './service-points.js';
