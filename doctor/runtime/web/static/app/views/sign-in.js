// What a browser sees without a pass.

import { html } from "../../vendor/ui.js";
import { signIn } from "../gateway/link.js";
import { Problem, useAction, useTitle } from "./parts.js";

export function SignIn({ problem }) {
  useTitle("Sign in");
  const action = useAction((event) => {
    event.preventDefault();
    return signIn(event.target.elements.token.value.trim());
  });
  return html`<main class="sign-in">
    <img src="/static/icon.svg" alt="" width="36" height="36" />
    <h1>Sign in to Codex Doctor</h1>
    <${Problem} error=${problem && { message: problem }} />
    <p>Run this on the gateway's machine, and open the link that it prints.</p>
    <pre>codex-doctor page</pre>
    <form onSubmit=${action.run}>
      <label for="token">Or enter the gateway's token</label>
      <input id="token" type="password" autocomplete="off" required />
      <button class="primary" aria-busy=${action.busy}>Sign in</button>
    </form>
  </main>`;
}
