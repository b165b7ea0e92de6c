import { type ComponentType, render } from "preact";
import { meta } from "./api";
import { startFrame } from "./frame";

const PAGES: Record<string, () => Promise<{ default: ComponentType }>> = {
  login: () => import("./pages/login"),
  welcome: () => import("./pages/welcome"),
  account: () => import("./pages/account"),
  map: () => import("./pages/map"),
  models: () => import("./pages/models"),
  import: () => import("./pages/data/start"),
  history: () => import("./pages/data/history"),
  feeds: () => import("./pages/data/feeds"),
  quality: () => import("./pages/data/quality"),
  offences: () => import("./pages/data/offences"),
  layers: () => import("./pages/data/layers"),
  cases: () => import("./pages/data/cases"),
  users: () => import("./pages/admin/users"),
  tokens: () => import("./pages/admin/tokens"),
  audit: () => import("./pages/admin/audit"),
};

if (meta("overview")) startFrame();
const root = document.getElementById("page");
const page = await PAGES[root?.dataset.page ?? ""]?.();
if (root && page) render(<page.default />, root);
