// Makes a checkout ready for tests, checks and benchmarks.
import { makeReady } from "./checkout.mjs";

makeReady({ devTools: true });
