#pragma once

#include "api/http/router.h"

namespace kindred::openapi {

// Serves /openapi.json, an OpenAPI 3.1 description that is put together from this folder's JSON files and `more_parts`.
//
// A part has `paths`, spelt as the router's patterns, and `components`. What would be the same everywhere is filled in:
// - path parameters that an operation does not declare, as strings;
// - the `default` response: a Problem if the part has "x-errors": "problem", and otherwise a line of text;
// - the part's "x-tag", as the tag of operations that have none;
// - for a path with "x-typed": true, its copy behind /types/{type}, whose operation ids end in InType.
void add_route(http::Router& routes, std::vector<Json> more_parts);

}  // namespace kindred::openapi
