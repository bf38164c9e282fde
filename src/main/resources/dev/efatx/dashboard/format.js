// Figures and the API's values in words. A figure that is not known is a dash, never a zero.
const whole = new Intl.NumberFormat("en");
const threeDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const timeOfDay = new Intl.DateTimeFormat("en", {timeStyle: "medium", hourCycle: "h23"});
const dayAndTime = new Intl.DateTimeFormat("en", {dateStyle: "medium", timeStyle: "medium", hourCycle: "h23"});

function scaled(value, step, units) {
  if (value == null) return "–";
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${threeDigits.format(value)} ${units[unit]}`.trim();
}

export const count = value => (value == null ? "–" : whole.format(value));
export const change = value => `${value > 0 ? "+" : ""}${count(value)}`;
export const rate = value => (value >= 1000 ? count(Math.round(value)) : scaled(value, 1000, [""]));
export const bits = value => scaled(value, 1000, ["bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"]);
export const bytes = value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const micros = value => scaled(value, 1000, ["µs", "ms", "s"]);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function age(millis) {
  const seconds = Math.floor(millis / 1000);
  return seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
}

export function fault({detail, providerText, hint}) {
  return `${detail}${providerText ? ` (${providerText})` : ""}${hint ? `: ${hint}` : ""}`;
}

/** Such as "12 (10 timeout, 2 sink)". */
export function failures({failed, failedByCause = {}}) {
  const causes = Object.entries(failedByCause).map(([cause, number]) => `${count(number)} ${cause}`);
  return causes.length > 0 ? `${count(failed)} (${causes.join(", ")})` : count(failed);
}

export function finding({name, delta, meaning}) {
  return name ? `${name}${delta == null ? "" : ` ${change(delta)}`}: ${meaning}` : meaning;
}

export const counterName = ({name, port}) => (port == null ? name : `${name} (port ${port})`);

/** @returns {"video" | "audio" | "ancillary-data" | undefined} by the URI of the stream's baseline profile */
export const streamKind = ({uri}) => /\/baseline-(video|audio|ancillary-data)$/.exec(uri)?.[1];

/** A stream's configuration in short, such as "1920×1080p30 4:2:2 10-bit". */
export function stream(view) {
  const given = Object.fromEntries((view.config ?? "").split(";").map(entry => entry.trim().split("=")));
  switch (streamKind(view)) {
    case "video": {
      const [frames, seconds = 1] = String(given.exactframerate).split("/");
      const scan = "interlace" in given ? "i" : "p";
      const sampling = given.sampling?.replace("YCbCr-", "");
      return `${given.width}×${given.height}${scan}${Number((frames / seconds).toFixed(2))} ${sampling} ${given.depth}-bit`;
    }
    case "audio":
      return `${/\((.*)\)/.exec(given.order)?.[1] ?? "audio"} ${given.rate ?? ""}`;
    case "ancillary-data":
      return "ancillary data";
    default:
      return view.uri ?? "raw";
  }
}

const TONES = {connected: "good", ok: "good", connecting: "warn", degraded: "warn", error: "bad", failing: "bad"};

/** @returns {import("./dom.js").Tone} that of a state or a health */
export const tone = word => TONES[word] ?? "";
