const words = (list: string): string[] => list.trim().split(/\s+/);

/** Words that say nothing of a text's subject. They are not indexed. */
export const stopWords: ReadonlySet<string> = new Set(
  words(`
  a about again all also am an and any are as at be because been being both but by can could did do does doing during
  each else for from had has have having he her here hers herself him himself his how i if in into is it its itself just
  me might must my myself no nor not of on or our ours ourselves please shall she should so some such than that the their
  theirs them themselves then there these they this those to too us very was we were what when where whether which while
  who whom whose why will with would you your yours yourself
  aint arent cannot cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt`),
);

/** Words that frame a question more often than they name its subject. They count for less in a query. */
export const framingWords: string[] = words(`
  able actually already anything ask chat conversation currently describe discuss earlier ever explain get give happen
  help kind know let like likely lot make many mention much need often one previous really recall recently remember
  remind say something sort specific suggest talk tell thanks thing think try type usually want way wonder`);

/** Words that any prompt or note may hold. Sharing them is little evidence that a note concerns a prompt. */
export const commonWords: string[] = words(`
  above across add after against agent ago ahead allow along always another answer app around away back bad base before
  begin behind below best better between big bit body book break bring bug build call care case cause change check
  choose class clean clear close code come command comment common complete continue correct create current day decide
  decision default delete different directory done down early easy edit end enough error even every everything example
  fail far fast feature feel few file find fine finish first fix folder follow free full function go good great half hand
  hard hello high hold home hour idea implement important improve include inside instead issue keep large last late later
  lead learn least leave less life line list little live long look low main may maybe mean method minute miss month more
  most move name never new next nice night note nothing now number off ok okay old once only open order other out over
  own part pass people per place plan play point possible prefer problem project put question quick read ready real
  reason remove repo result return right rule run same second see seem send set short show side simple since small start
  stay step still stop story sure system take task team test text three through time today top turn two under until up
  update use user value version wait week well whole without word work world write wrong year yes yet`);

/** Irregular forms, other spellings and short names, which a stemmer cannot bring together. The plain one is first. */
export const plainForms: ReadonlyMap<string, string> = new Map(
  words(`
  analysis/analyses become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought
  build/built burn/burnt buy/bought catch/caught child/children/kid/kids choose/chose/chosen come/came criterion/criteria
  deal/dealt dig/dug draw/drew/drawn dream/dreamt drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen
  feed/fed feel/felt fight/fought find/found fly/flew/flown/flies foot/feet forbid/forbade/forbidden
  forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hang/hung
  hear/heard hide/hid/hidden hold/held index/indices keep/kept knife/knives know/knew/known lead/led learn/learnt
  lend/lent lose/lost make/made man/men matrix/matrices mean/meant meet/met mouse/mice override/overrode/overridden
  overwrite/overwrote/overwritten pay/paid person/people rebuild/rebuilt rewrite/rewrote/rewritten ride/rode/ridden
  ring/rang rise/risen run/ran say/said see/saw/seen seek/sought sell/sold send/sent shake/shook/shaken shelf/shelves
  shoot/shot show/shown sing/sang/sung sink/sank/sunk sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
  steal/stole/stolen stick/stuck swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown
  tooth/teeth understand/understood vertex/vertices wake/woke/woken wear/wore/worn wife/wives win/won woman/women
  write/wrote/written
  behavior/behaviour center/centre color/colour/colours favorite/favourite/favourites license/licence theater/theatre
  database/db/dbs dependency/dep/deps directory/dir/dirs environment/env father/dad kubernetes/k8s mother/mom/mum
  package/pkg production/prod
  2/two 3/three 4/four 5/five 6/six 7/seven 8/eight 9/nine 10/ten`).flatMap((group) => {
    const [plain = "", ...others] = group.split("/");
    return others.map((other) => [other, plain] as const);
  }),
);

/** Choices that a project makes once. Notes that name different ones may disagree, though they share no other word. */
export const alternatives: string[][] = words(`
  npm/pnpm/yarn/bun pip/poetry/uv/pipenv/conda jest/vitest/mocha/ava pytest/unittest playwright/cypress/selenium
  prettier/biome/oxfmt/dprint eslint/oxlint black/ruff/yapf webpack/vite/rollup/parcel maven/gradle tabs/spaces
  postgres/mysql/mariadb/sqlite/mongodb react/vue/svelte/angular rebase/squash docker/podman`).map((group) =>
  group.split("/"),
);
