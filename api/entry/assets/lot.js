// Checks a ticket against a round's public record, trusting nothing that the server says of the user.

const bytesOf = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
const hexOf = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");

// Browsers offer this only over HTTPS and on localhost.
export const canCheck = Boolean(crypto.subtle);

export async function checkTicket(draw, commitment, user) {
  const seed = bytesOf(draw.seed);
  const key = await crypto.subtle.importKey("raw", seed, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const ticket = hexOf(await crypto.subtle.sign("HMAC", key, new TextEncoder().encode(user)));
  const [passedOver, promoted] = [draw.passedOver.includes(ticket), draw.promoted.includes(ticket)];
  return {
    ticket,
    passedOver,
    promoted,
    seedFits: hexOf(await crypto.subtle.digest("SHA-256", seed)) === commitment,
    wins: (ticket <= (draw.lastWinningTicket ?? "") || promoted) && !passedOver,
  };
}
