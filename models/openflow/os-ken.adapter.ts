import { openVSwitch } from 'everypath/openflow';
import { options } from './os-ken.js';

export default openVSwitch(options);
