// The server's routes, as the page uses them.

// Ids become text, as JavaScript would round a large number.
function parse(text) {
  return JSON.parse(text, (key, value, context) =>
    key === "movie_id" && typeof value === "number" ? (context?.source ?? String(value)) : value,
  );
}

export async function ask(path, options = {}) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  const text = await response.text();
  if (response.status === 413) throw new Error("That is more than the server takes in one request.");
  if (!response.ok) throw new Error(text.startsWith("{") ? JSON.parse(text).detail : text);
  return { body: parse(text), notices: JSON.parse(response.headers.get("Reelrank-Notices") ?? "[]") };
}

// Wraps a task so that each call cancels the one before: a late answer never replaces a newer one.
export function latestOnly(task, onError) {
  let running;
  return async (...given) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      return await task(signal, ...given);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
}
