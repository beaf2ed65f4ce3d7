import { rig } from "../support/rig.js";
import { forkSuite } from "./fork-suite.js";

forkSuite(() => rig().deploy);
