// The views that are fetched after the list has been painted.

export { ChatView } from "./chat.js";
export { Health } from "./health.js";
export { Session } from "./session.js";
