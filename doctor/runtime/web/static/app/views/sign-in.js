// The sign-in form.

import { html } from "../../vendor/ui.js";
import { signIn } from "../gateway/link.js";
import { Problem, useAction, useTitle } from "./common.js";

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
      <input id="token" type="password" autocomplete="off" required aria-describedby="where" />
      <button class="primary" aria-busy=${action.busy}>Sign in</button>
    </form>
    <p id="where" class="quiet">
      It is the <code>token</code> in <code>~/.openclaw/codex-doctor/gateway-token.json</code>, or in
      the file that <code>serve</code> names when it starts. If you chose your own, it is the value
      of <code>--token</code> or <code>CODEX_DOCTOR_TOKEN</code>.
    </p>
  </main>`;
}
