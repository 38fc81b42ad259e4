const assert = require('assert');
const Riak = require('basho-riak-client');

describe('The official client, with objects', () => {
  const call = require('./connect')();
  const roster = { bucketType: 'siblings', bucket: 'rosters' };

  it('stores and fetches a value with its metadata', async () => {
    const value = new Riak.Commands.KV.RiakObject()
      .setValue({ nick: 'Ann' }).setContentType('application/json').setUserMeta([{ key: 'realm', value: 'NA1' }]);
    await call('storeValue', { bucket: 'players', key: 'sum1', value });
    const { values } = await call('fetchValue', { bucket: 'players', key: 'sum1', convertToJs: true });
    assert.deepStrictEqual(values.map((found) => found.getValue()), [{ nick: 'Ann' }]);
    assert.deepStrictEqual(values[0].getUserMeta(), [{ key: 'realm', value: 'NA1' }]);
  });

  it('sees siblings, and resolves them by writing back', async () => {
    await call('storeValue', { ...roster, key: 'sum2', value: ['ann'] });
    await call('storeValue', { ...roster, key: 'sum2', value: ['bob'] });
    const fetch = (more) => call('fetchValue', { ...roster, key: 'sum2', convertToJs: true, ...more });
    assert.strictEqual((await fetch()).values.length, 2);

    const conflictResolver = (siblings) => siblings[0].setValue(siblings.flatMap((one) => one.getValue()).sort());
    const [merged] = (await fetch({ conflictResolver })).values;
    await call('storeValue', { ...roster, key: 'sum2', value: merged });
    assert.deepStrictEqual((await fetch()).values.map((found) => found.getValue()), [['ann', 'bob']]);
  });

  it('is given a key, lists it and deletes it', async () => {
    const { generatedKey: key } = await call('storeValue', { bucket: 'notes', value: 'hello' });
    const listed = await call('listKeys', { bucket: 'notes', stream: true });
    assert.deepStrictEqual(listed.flatMap((piece) => piece.keys), [key]);
    await call('deleteValue', { bucket: 'notes', key });
    assert.ok((await call('fetchValue', { bucket: 'notes', key })).isNotFound);
  });

  it('sets and reads properties, and asks who owns a key', async () => {
    await call('storeBucketProps', { bucket: 'tuned', allowMult: true, r: 1 });
    const { allowMult, r, nVal } = await call('fetchBucketProps', { bucket: 'tuned' });
    assert.deepStrictEqual({ allowMult, r, nVal }, { allowMult: true, r: 1, nVal: 3 });
    const { preflist } = await call('fetchPreflist', { bucket: 'tuned', key: 'k' });
    assert.deepStrictEqual(preflist.map((owner) => owner.node).sort(), ['n1', 'n2', 'n3']);
  });
});
