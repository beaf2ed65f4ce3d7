/** Each entry is a word, and forms of it that SQLite's Porter stemmer does not lead back to it. */
const FORMS = `
  begin began begun; break broke broken; bring brought; build built; buy bought buys buying; choose chose chosen;
  come came; drive drove driven; fall fell fallen; find found; forget forgot forgotten; freeze froze frozen;
  give gave given; go goes went gone; grow grew grown; hold held; keep kept; know knew known; lose lost; make made;
  mean meant; meet met; pay paid pays paying payment payments; rise rose risen; run ran; say said says; see seen;
  sell sold; send sent; show shown; spend spent; steal stole stolen; take took taken; think thought;
  withdraw withdrew withdrawn; write wrote written; deliver delivery deliveries; ship shipment shipments;
  analysis analyses; bus buses; child children; criterion criteria; gas gases; man men; status statuses; woman women
`;

const BASES = new Map(
  FORMS.split(";").flatMap((line) => {
    const [base = "", ...forms] = line.trim().split(" ");
    return forms.map((form) => [form, base]);
  }),
);

export const baseOf = (word: string): string => BASES.get(word) ?? word;
