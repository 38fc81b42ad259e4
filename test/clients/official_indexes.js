const assert = require('assert');
const Riak = require('basho-riak-client');

describe('The official client, with indexes', () => {
  const call = require('./connect')();
  const bucket = 'ladder';
  const query = (options) => call('secondaryIndexQuery', { bucket, stream: true, ...options });
  const rows = (pieces) => pieces.flatMap((piece) => piece.values);
  const keys = (pieces) => rows(pieces).map((row) => row.objectKey);

  before(() => Promise.all([100, 9, 30, 10].map((level) => {
    const value = new Riak.Commands.KV.RiakObject().setValue('v');
    value.addToIndex('level_int', level).addToIndex('realm_bin', level < 20 ? 'euw' : 'na');
    return call('storeValue', { bucket, key: `p${level}`, value });
  })));

  it('finds equal terms', async () => {
    assert.deepStrictEqual(keys(await query({ indexName: 'realm_bin', indexKey: 'euw' })), ['p10', 'p9']);
  });

  it('gets a range with its terms', async () => {
    const found = await query({ indexName: 'level_int', rangeStart: 10, rangeEnd: 99, returnKeyAndIndex: true });
    assert.deepStrictEqual(rows(found).map((row) => [Number(row.indexKey), row.objectKey]), [[10, 'p10'], [30, 'p30']]);
  });

  it('follows a continuation', async () => {
    const range = { indexName: 'level_int', rangeStart: 1, rangeEnd: 999, maxResults: 3 };
    const first = await query(range);
    const second = await query({ ...range, continuation: first[first.length - 1].continuation });
    assert.deepStrictEqual([keys(first), keys(second)], [['p9', 'p10', 'p30'], ['p100']]);
  });
});
