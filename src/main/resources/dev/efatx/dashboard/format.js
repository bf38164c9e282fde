const whole = new Intl.NumberFormat("en");
const threeDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const timeOfDay = new Intl.DateTimeFormat("en", {timeStyle: "medium", hourCycle: "h23"});
const dayAndTime = new Intl.DateTimeFormat("en", {dateStyle: "medium", timeStyle: "medium", hourCycle: "h23"});

function scaled(value, step, units) {
  if (value == null) return "–";
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${threeDigits.format(value)} ${units[unit]}`.trim();
}

export const count = value => whole.format(value);
export const rate = value => (value >= 1000 ? count(Math.round(value)) : scaled(value, 1000, [""]));
export const bits = value => scaled(value, 1000, ["bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"]);
export const bytes = value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const micros = value => scaled(value, 1000, ["µs", "ms", "s"]);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
}

export function fault({detail, providerText, hint}) {
  return `${detail}${providerText ? ` (${providerText})` : ""}${hint ? `: ${hint}` : ""}`;
}

export const lastError = error => (error ? `Last error, at ${clock(error.time)}: ${fault(error)}` : "");

export function failures({failed, failedByCause}) {
  const causes = Object.entries(failedByCause).map(([cause, number]) => `${count(number)} ${cause}`);
  return {text: count(failed), tone: failed > 0 ? "bad" : "", causes: causes.join(", ")};
}

export function finding({name, delta, meaning}) {
  return name ? `${name}${delta == null ? "" : ` +${count(delta)}`}: ${meaning}` : meaning;
}

const TONES = {connected: "good", ok: "good", connecting: "warn", error: "bad", degraded: "bad"};

/** The colour of an endpoint's state or a link's verdict. */
export const tone = word => TONES[word] ?? "";
