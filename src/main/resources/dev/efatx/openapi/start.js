// Starts Swagger UI. The description needs the token too, so that is asked for first. It is kept in memory only.
"use strict";

const form = document.getElementById("sign-in");
const message = document.getElementById("status");

async function start(token) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const answer = await fetch("openapi.yaml", { headers });
  form.hidden = answer.status !== 401;
  if (!answer.ok) {
    message.textContent = token || form.hidden ? (await answer.json()).detail : "";
    return;
  }
  message.textContent = "";
  const ui = SwaggerUIBundle({
    url: "openapi.yaml",
    dom_id: "#api",
    validatorUrl: null,
    requestInterceptor: request => {
      if (request.loadSpec) {
        Object.assign(request.headers, headers);
      }
      return request;
    },
    onComplete: () => token && ui.preauthorizeApiKey("token", token),
  });
}

function attempt(token) {
  start(token).catch(failure => {
    message.textContent = `The API's description did not load: ${failure.message}`;
  });
}

form.addEventListener("submit", event => {
  event.preventDefault();
  attempt(document.getElementById("token").value.trim());
});
attempt("");
