/** Leaves out what is undefined, since the library takes a key that is there for one that was given. */
export const given = <Options extends object>(options: Options): Options =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
