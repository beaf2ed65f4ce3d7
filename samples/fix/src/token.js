const LIFETIME_MS = 1000;

export function issue(user, now = Date.now()) {
  return { user, expiresAt: now + LIFETIME_MS };
}

export function isValid(token, now = Date.now()) {
  return now < token.expiresAt;
}
