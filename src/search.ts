export { type Citation, type CitationCheck, checkCitations, citationsIn } from "./search/citations.js";
export { type Corpus, type FileNote, keepCorpus, openCorpus } from "./search/corpus.js";
export { deduplicate } from "./search/deduplicate.js";
export { type FolderOptions, readFolder } from "./search/folder.js";
export { type Hit, type SearchOptions, search } from "./search/full-text.js";
export { type Passage, passagesOf } from "./search/passages.js";
export { keywordsOf } from "./search/terms.js";
