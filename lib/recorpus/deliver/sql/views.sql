{# A Jinja template. Each view has the rows of an export file. A part is a query that views share:
   it is no view of its own, because the store's tables hold text that must not show. #}
{% set start, end = sql.name("start"), sql.name("end") %}
{% set stored_graph = not (outdated or files) %}

{% macro source_of(document) %}split_part({{ document }}, '/', 1){% endmacro %}
{% macro path_of(document) %}substr({{ document }}, instr({{ document }}, '/') + 1){% endmacro %}
{% macro cited(evidence) %}
{{ sql.mapped(evidence, {
  "source": source_of("item.document"), "path": path_of("item.document"),
  "ordinal": "item.ordinal", "start": "item." ~ start, "end": "item." ~ end}) }}
{%- endmacro %}

{% for name in ["manifest", "documents", "texts", "terms", "vectors"]
  + ["retractions" if outdated else "vocabulary"] + ["headers"] * (headers == "stored")
  + ["nodes", "aliases", "edges", "hyperedges"] * stored_graph %}
{% call part("recorpus_" ~ name) %}{{ table(name) }}{% endcall %}
{% endfor %}
{% if files %}
{% call part("recorpus_ids") %}{{ sql.files([files.chunks]) }}{% endcall %}
{% endif %}

{% call part("recorpus_live") %}
SELECT m.source, m.path, m.format, m.content_hash, m.document_key, m.chunk_count, m.warnings,
  m.sidecar_metadata, d.size, d.title, d.title_hash, d.metadata, d.chunks, d.profile
FROM recorpus_manifest m JOIN recorpus_documents d ON d.document_key = m.document_key
WHERE m.error IS NULL
{% if outdated %}
  AND NOT EXISTS (SELECT 1 FROM recorpus_retractions r WHERE r.source = m.source AND r.path = m.path)
  AND NOT EXISTS (SELECT 1 FROM recorpus_retractions r WHERE r.content_hash = m.content_hash)
{% endif %}
{% endcall %}

{% call part("recorpus_places") %}
SELECT source, path, document_key, title, title_hash, metadata,
  {{ sql.unnested("chunks", "ordinal", "chunk") }}
FROM recorpus_live
{% endcall %}

{# A sidecar's keys win over the document's own. #}
{% if has_sidecars %}
{% call part("recorpus_merged") %}
WITH objects AS (
  SELECT source, path, 0 AS priority, metadata AS json_text
  FROM recorpus_live WHERE sidecar_metadata IS NOT NULL
  UNION ALL
  SELECT source, path, 1, sidecar_metadata FROM recorpus_live WHERE sidecar_metadata IS NOT NULL
), split AS (
  SELECT source, path, priority,
    regexp_extract_all(json_text, {{ sql.text(json_member) }}, 0) AS members
  FROM objects
), members AS (
  SELECT source, path, priority, {{ sql.unnested("members", "place", "member") }} FROM split
), keyed AS (
  SELECT source, path, priority, member,
    regexp_extract(member, {{ sql.text('^"((?:[^"\\\\]|\\\\.)' ~ sql.repeat ~ ')"') }}, 1) AS name
  FROM members
), winners AS (
  SELECT source, path, name, max_by(member, priority) AS member
  FROM keyed GROUP BY source, path, name
)
SELECT source, path, '{' || {{ sql.joiner }}({{ sql.listed("member", "name") }}, ', ') || '}' AS metadata
FROM winners GROUP BY source, path
{% endcall %}
{% endif %}
{% set metadata = "coalesce(s.metadata, p.metadata) AS metadata" if has_sidecars else "p.metadata" %}
{% set join_sidecars = "LEFT JOIN recorpus_merged s ON s.source = p.source AND s.path = p.path" %}
{% set join_ids = "JOIN recorpus_ids i ON i.source = p.source AND i.path = p.path AND i.ordinal = p.ordinal" %}

{% call view("documents") %}
SELECT p.source, p.path, p.format, p.content_hash, p.size, p.title, {{ metadata }},
  p.chunk_count, p.warnings, p.profile.characters AS characters, p.profile.words AS words,
  p.profile.distinct_words AS distinct_words, p.profile.sentences AS sentences,
  p.profile.syllables AS syllables, p.profile.bytes AS bytes,
  p.profile.compressed_bytes AS compressed_bytes, p.profile.language AS language,
  p.profile.distinct_words / nullif(p.profile.words, 0) AS type_token_ratio,
  CASE WHEN p.profile.language = 'en' THEN
    206.835e0 - 1.015e0 * p.profile.words / nullif(p.profile.sentences, 0)
    - 84.6e0 * p.profile.syllables / nullif(p.profile.words, 0)
  END AS readability,
  CASE WHEN p.profile.bytes > 0 THEN
    greatest(1 - p.profile.compressed_bytes / nullif(p.profile.bytes, 0), 0e0)
  END AS compressibility
FROM recorpus_live p
{{ join_sidecars if has_sidecars }}
{% endcall %}

{% call view("chunks") %}
SELECT {{ "i.chunk_id, " if files }}p.source, p.path, p.ordinal, p.title,
  concat_ws(' > ', 'sheet ' || p.chunk.sheet, 'page ' || CAST(p.chunk.page AS STRING),
    'slide ' || CAST(p.chunk.slide AS STRING),
    nullif({{ sql.joiner }}(p.chunk.headings, ' > '), '')) AS section,
  p.chunk.{{ start }} AS {{ start }}, p.chunk.{{ end }} AS {{ end }}, p.chunk.tokens AS tokens,
  p.chunk.headings AS headings, p.chunk.page AS page, p.chunk.slide AS slide,
  p.chunk.sheet AS sheet, p.chunk.flags AS flags, {{ metadata }},
{% if not headers %}
  CAST(NULL AS STRING) AS header, t.text, v.embedding
{% elif headers == "stored" %}
  h.header, t.text, v.embedding
{% else %}
  {{ "i.header, t.text, i.embedding" if files else "t.text" }}
{% endif %}
FROM recorpus_places p
JOIN recorpus_texts t ON t.text_hash = p.chunk.text_hash
{% if not headers %}
LEFT JOIN recorpus_vectors v ON v.text_hash = p.chunk.text_hash
{% elif headers == "stored" %}
JOIN recorpus_headers h ON h.document_key = p.document_key AND h.ordinal = p.ordinal
JOIN recorpus_vectors v ON v.text_hash = h.input_hash
{% endif %}
{% if has_sidecars %}
{{ join_sidecars }}
{% endif %}
{{ join_ids if files }}
{% endcall %}

{# A chunk's terms are those of its text and those of its document's title. #}
{% call view("bm25_postings") %}
WITH parts AS (
  SELECT source, path, ordinal, chunk.text_hash AS text_hash FROM recorpus_places
  UNION ALL
  SELECT source, path, ordinal, title_hash FROM recorpus_places
), spread AS (
  SELECT text_hash, counts, {{ sql.unnested("terms", "place", "term") }} FROM recorpus_terms
), counted AS (
  SELECT text_hash, term, {{ sql.element }}(counts, place + 1) AS tf FROM spread
)
SELECT {{ "i.chunk_id, " if files }}p.source, p.path, p.ordinal, c.term, CAST(sum(c.tf) AS INTEGER) AS tf
FROM parts p JOIN counted c ON c.text_hash = p.text_hash
{% if files %}
{{ join_ids }}
{% endif %}
GROUP BY {{ "i.chunk_id, " if files }}p.source, p.path, p.ordinal, c.term
{% endcall %}

{% if outdated %}
{% call part("recorpus_vocabulary") %}
SELECT term, count(*) AS df FROM bm25_postings GROUP BY term
{% endcall %}
{% endif %}

{% call view("bm25_vocabulary") %}
SELECT term, df, ln(1 + ({{ chunk_count }} - df + 0.5e0) / (df + 0.5e0)) AS idf
FROM recorpus_vocabulary
{% endcall %}

{% call view("bm25_stats") %}
SELECT {{ bm25.K1 }}e0 AS k1, {{ bm25.B }}e0 AS b, CAST({{ chunk_count }} AS BIGINT) AS chunk_count,
  {{ "coalesce(sum(tf), 0)" if outdated else length }} / {{ chunk_count or 1 }}e0 AS average_length
{{ "FROM bm25_postings" if outdated }}
{% endcall %}

{% if files %}
{% for name in ["nodes", "edges", "hyperedges"] %}
{% call view("graph_" ~ name) %}{{ sql.files([files[name]]) }}{% endcall %}
{% endfor %}
{% elif stored_graph %}

{% call view("graph_nodes") %}
WITH spellings AS (
  SELECT entity, {{ sql.listed("spelling", "spelling") }} AS aliases
  FROM recorpus_aliases GROUP BY entity
), components AS (
  SELECT component, count(*) AS component_size FROM recorpus_nodes GROUP BY component
), everyone AS (
  SELECT greatest(count(*) - 1, 1) AS others_count FROM recorpus_nodes
)
SELECT n.name, n.type, n.key, s.aliases, n.mentions, n.documents, n.degree, n.strength,
  n.degree / e.others_count AS centrality, n.component AS component_key, c.component_size,
  {{ cited("n.evidence") }} AS evidence
FROM recorpus_nodes n
JOIN spellings s ON s.entity = n.key
JOIN components c ON c.component = n.component
CROSS JOIN everyone e
{% endcall %}

{% call view("graph_edges") %}
SELECT e.head AS head_key, e.type, e.tail AS tail_key, h.name AS head_name, t.name AS tail_name,
  e.support, e.documents,
  {{ cited("e.evidence") }} AS evidence
FROM recorpus_edges e
JOIN recorpus_nodes h ON h.key = e.head
JOIN recorpus_nodes t ON t.key = e.tail
{% endcall %}

{% set identity = ["document", "ordinal", "first_sentence", "last_sentence", "kind", "part"] %}
{% call view("graph_hyperedges") %}
WITH members AS (
  SELECT {{ identity | join(", ") }},
    {{ sql.unnested("members", "place", "member") }}
  FROM recorpus_hyperedges
), named AS (
  SELECT {{ identity | join(", ") }}, {{ sql.listed("n.name", "m.place") }} AS names
  FROM members m JOIN recorpus_nodes n ON n.key = m.member
  GROUP BY {{ identity | join(", ") }}
)
SELECT h.kind, h.members AS member_keys, n.names, h.relations, h.part, h.parts, p.source, p.path,
  h.ordinal, h.{{ start }}, h.{{ end }}, substr(t.text, h.{{ start }} + 1, h.{{ end }} - h.{{ start }}) AS text
FROM recorpus_hyperedges h
JOIN named n ON {% for column in identity %}n.{{ column }} = h.{{ column }}{{ " AND " if not loop.last }}{% endfor +%}
JOIN recorpus_places p ON p.source || '/' || p.path = h.document AND p.ordinal = h.ordinal
JOIN recorpus_texts t ON t.text_hash = p.chunk.text_hash
{% endcall %}
{% endif %}
