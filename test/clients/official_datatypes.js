const assert = require('assert');
const Riak = require('basho-riak-client');

describe('The official client, with data types', () => {
  const call = require('./connect')();
  const where = (bucketType) => ({ bucketType, bucket: 'players', key: 'sum1' });

  it('counts up and down', async () => {
    await call('updateCounter', { ...where('counters'), increment: 10 });
    await call('updateCounter', { ...where('counters'), increment: -3 });
    assert.strictEqual((await call('fetchCounter', where('counters'))).counterValue, 7);
  });

  it('adds to a set, and removes with its context', async () => {
    const { context } = await call('updateSet', { ...where('sets'), additions: ['cat', 'ann', 'bob'] });
    await call('updateSet', { ...where('sets'), removals: ['bob'], context });
    assert.deepStrictEqual((await call('fetchSet', where('sets'))).values, ['ann', 'cat']);
  });

  it('updates every kind of field in a nested map', async () => {
    const op = new Riak.Commands.CRDT.UpdateMap.MapOperation()
      .incrementCounter('wins', 2).addToSet('tags', 'duo').setRegister('nick', 'Ann').setFlag('online', true);
    op.map('stats').incrementCounter('games', 5);
    await call('updateMap', { ...where('maps'), op });
    const { map } = await call('fetchMap', where('maps'));
    assert.deepStrictEqual(
      [map.counters.wins, map.sets.tags, String(map.registers.nick), map.flags.online, map.maps.stats.counters.games],
      [2, ['duo'], 'Ann', true, 5]);
  });

  it('estimates distinct members', async () => {
    await call(Riak.Commands.CRDT.UpdateHll, { ...where('hlls'), additions: ['ann', 'bob', 'ann'] });
    assert.strictEqual((await call(Riak.Commands.CRDT.FetchHll, where('hlls'))).cardinality, 2);
  });
});
