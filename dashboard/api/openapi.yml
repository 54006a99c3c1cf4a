openapi: 3.1.0
info:
  title: functionz
  version: set when served
  description: >-
    One library's functions, runs and log. A list is a bare array; where there is more, the Link header
    has the next page. Secrets are masked in every response. A run-only token is refused with 403 wherever
    an operation does not list runToken.
security: [{token: []}]

paths:
  /openapi.json:
    get:
      operationId: getContract
      summary: This document
      responses:
        "200": {description: The document, content: {application/json: {schema: {type: object}}}}
        "401": &error {$ref: "#/components/responses/Error"}
        "403": *error
  /functions:
    get:
      operationId: listFunctions
      summary: Active versions by name, the user's before the built-in ones
      parameters:
        - &scope {name: scope, in: query, schema: {enum: [all, own, builtin, archived], default: all}}
        - &kind {name: kind, in: query, schema: {enum: [code, term, native]}}
        - &evidence {name: evidence, in: query, schema: {$ref: "#/components/schemas/Evidence"}}
        - &tag {name: tag, in: query, schema: {type: string}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: One page
          headers:
            Link: &link {description: 'The next page, as rel="next"', schema: {type: string}}
            X-Total-Count: {schema: {type: integer}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Function"}}}}
        <<: &refusals {"400": *error, "401": *error, "403": *error, "503": *error}
    post:
      operationId: createFunction
      summary: Store a new function. It is granted nothing
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewFunction"}}}}
      responses:
        "201": &function
          description: The active version
          content: {application/json: {schema: {$ref: "#/components/schemas/Function"}}}
        "409": *error
        "413": *error
        <<: *refusals
  /search:
    get:
      operationId: search
      summary: The records that best match a text, best first
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
        - *scope
        - *kind
        - *evidence
        - *tag
      responses:
        "200":
          description: The matches
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Hit"}}}}
        "413": *error
        <<: *refusals
  /function/{name}:
    parameters:
      - &name {name: name, in: path, required: true, description: NAME or NAME@VERSION, schema: {type: string}}
    get:
      operationId: getFunction
      summary: One function
      responses:
        "200": *function
        <<: &lookup {"404": *error, <<: *refusals}
    put:
      operationId: reviseFunction
      summary: Store the next version. What is left out stays as it was
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Revision"}}}}
      responses: {"200": *function, "409": *error, "413": *error, <<: *lookup}
    delete:
      operationId: archiveFunction
      summary: Put a function out of use, keeping its history
      parameters:
        - {name: force, in: query, description: Even if others call it, schema: {type: boolean, default: false}}
      responses: &change
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        "409": *error
        <<: *lookup
  /function/{name}/restore:
    post: {operationId: restoreFunction, summary: Undo archiving, parameters: [*name], responses: *change}
  /function/{name}/versions:
    get:
      operationId: listVersions
      summary: Every version, oldest first
      parameters: [*name]
      responses:
        "200":
          description: The versions
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Version"}}}}
        <<: *lookup
  /function/{name}/activate/{version}:
    post:
      operationId: activateVersion
      summary: Roll back or forward
      parameters: [*name, {name: version, in: path, required: true, schema: {type: integer}}]
      responses: *change
  /triggers/{name}:
    get:
      operationId: listTriggers
      summary: The functions after whose success this one runs
      parameters: [*name]
      responses:
        "200": {description: Their names, content: {application/json: {schema: &names {type: array, items: {type: string}}}}}
        <<: *lookup
  /execute/{name}:
    post:
      operationId: execute
      security: &either [{token: []}, {runToken: []}]
      summary: Run a function and wait for its result
      parameters:
        - *name
        - &conversation
          name: X-Conversation
          in: header
          description: Whose memory an agent uses. Callers who send the same token and no id share one
          schema: {type: string, minLength: 1, maxLength: 200}
        - {name: strict, in: query, schema: {type: boolean}, description: Stop at any change in the data}
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Arguments"}}
          multipart/form-data:
            schema:
              type: object
              properties: {arguments: {type: object}}
              additionalProperties: &upload
                description: >-
                  A file, in a field named after the parameter that gets its path. Repeat the field for a list.
                  It is lent to this run alone. Its filename may end in ::option=value
                type: string
                contentMediaType: application/octet-stream
      responses:
        "200":
          description: The bare result
          headers:
            X-Run-Id: {schema: {type: string}}
            X-Warnings: {schema: {type: string}, description: The changes in its data as a JSON list}
          content: {application/json: {schema: {}}}
        <<: &running {"409": *error, "413": *error, "422": *error, "429": *error, "502": *error, <<: *lookup}
  /ask:
    post:
      operationId: ask
      parameters: [*conversation]
      summary: Answer a request with a stored function, building one if none fits
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Request"}}
          multipart/form-data:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string}
                examples: *names
                effort: &effort {enum: [quick, careful]}
                wait: {type: boolean}
                queue: &queue {type: boolean, default: false, description: Have a worker do it. Needs PostgreSQL}
                strict: {type: boolean}
                file: {type: array, items: {type: string, contentMediaType: application/octet-stream}}
      responses:
        "200": {description: The answer, content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
        "202": &started
          description: The run has begun
          content: {application/json: {schema: {$ref: "#/components/schemas/Started"}}}
        <<: *running
  /runs:
    get:
      operationId: listRuns
      summary: Runs, newest first
      parameters:
        - {name: name, in: query, schema: {type: string}}
        - {name: status, in: query, schema: &status {enum: [queued, running, ok, failed, cancelled, interrupted]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - {name: before, in: query, description: A run's id, schema: {type: string}}
      responses:
        "200":
          description: One page
          headers: {Link: *link}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        <<: *refusals
    post:
      operationId: startRun
      security: *either
      parameters: [*conversation]
      summary: Run a function without waiting for it
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewRun"}}
          multipart/form-data:
            schema:
              type: object
              required: [function]
              properties: {function: {type: string}, arguments: {type: object}, queue: *queue, strict: {type: boolean}}
              additionalProperties: *upload
      responses: {"202": *started, <<: *running}
  /runs/{run_id}:
    get:
      operationId: getRun
      security: *either
      summary: One run, with its result once it has one
      parameters: [&run {name: run_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        <<: *lookup
  /runs/{run_id}/rows:
    get:
      operationId: listRows
      security: *either
      summary: A result that is a table, a page at a time. 409 until the run has ended well
      parameters:
        - *run
        - &sort {name: sort, in: query, description: A column. Numbers come before text and blanks last, schema: {type: string}}
        - &order {name: order, in: query, schema: {enum: [asc, desc], default: asc}}
        - &part {name: part, in: query, description: One key of a result that holds several tables, schema: {type: string}}
        - &step {name: step, in: query, description: The path of a step whose result is wanted instead, schema: {type: string}}
        - *limit
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: One page
          headers: {Link: *link, X-Total-Count: {schema: {type: integer}}}
          content: {application/json: {schema: {type: array, items: {type: object}}}}
        "409": *error
        <<: *lookup
  /runs/{run_id}/download:
    get:
      operationId: downloadResult
      security: *either
      summary: All of a result as a file. Text in it never becomes a formula
      parameters:
        - *run
        - {name: format, in: query, schema: {enum: [json, csv, tsv, xlsx, txt, bin], default: json}}
        - *sort
        - *order
        - *part
        - *step
      responses:
        "200":
          description: An attachment
          content:
            application/json: {schema: {}}
            text/csv: {schema: {type: string}}
            text/tab-separated-values: {schema: {type: string}}
            text/plain: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
            application/octet-stream: {}
        "409": *error
        "413": *error
        <<: *lookup
  /runs/{run_id}/files:
    get:
      operationId: listFiles
      security: *either
      summary: The files that a run wrote
      parameters: [*run]
      responses:
        "200":
          description: In the order that they were written
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/File"}}}}
        <<: *lookup
  /runs/{run_id}/files/{number}:
    get:
      operationId: getFile
      security: *either
      summary: One of them
      parameters: [*run, {name: number, in: path, required: true, schema: {type: integer, minimum: 0}}]
      responses:
        "200":
          description: An attachment, under a policy that lets no script run. Only a picture has its own type
          content: {application/octet-stream: {}, image/png: {}, image/jpeg: {}, image/gif: {}, image/webp: {}, image/svg+xml: {}}
        <<: *lookup
  /runs/{run_id}/events:
    get:
      operationId: followRun
      security: *either
      summary: A run's events, and then one named done
      description: The response may end before done. Reconnect with the last id, as EventSource does.
      parameters: [*run, {name: Last-Event-ID, in: header, schema: {type: string}}]
      responses:
        "200": {description: Server-sent events of JSON, content: {text/event-stream: {schema: {type: string}}}}
        <<: *lookup
  /runs/{run_id}/cancel:
    post: {operationId: cancelRun, security: *either, summary: Stop a run, parameters: [*run], responses: *change}
  /health:
    get:
      operationId: getHealth
      summary: Whether the database answers, and the state of the queue
      responses:
        "200":
          description: It does. The status is degraded when runs wait and no worker is alive
          content:
            application/json:
              schema:
                type: object
                required: [status, queue]
                properties:
                  status: {enum: [ok, degraded]}
                  queue:
                    type: [object, "null"]
                    required: [waiting, running, workers]
                    additionalProperties: {type: integer}
        <<: *refusals
  /logs:
    get:
      operationId: listLogs
      summary: The latest calls, oldest first. The next page holds earlier ones
      parameters: [*limit, &before {name: before, in: query, description: A call's id, schema: {type: integer, minimum: 1}}]
      responses:
        "200": &logs
          description: One page
          headers: {Link: *link}
          content: {application/json: {schema: &calls {type: array, items: {$ref: "#/components/schemas/Log"}}}}
        <<: *refusals
  /logs/{name}:
    get:
      operationId: listFunctionLogs
      summary: The same, of one function
      parameters: [*name, *limit, *before]
      responses: {"200": *logs, <<: *lookup}
  /log_bundle/{log_id}:
    get:
      operationId: getLogBundle
      summary: The whole call tree that a call is part of
      parameters: [{name: log_id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: The calls
          content: {application/json: {schema: {type: object, required: [logs], properties: {logs: *calls}}}}
        <<: *lookup

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The owner's}
    runToken: {type: http, scheme: bearer, description: From `functionz token add`. For its own records and runs}
  responses:
    Error:
      description: What failed, and what to do about it
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: {type: string}
              code: {type: integer, description: A functionz.ErrorCode}
              choices:
                description: Where a file can be read in several ways. Send it again with ::CHOICE after its filename
                <<: *names
  schemas:
    # Bodies are checked against these, so they hold no $ref.
    Arguments: {type: object, description: Keyword arguments}
    Call: {type: object, additionalProperties: false, properties: {arguments: {type: object}}}
    NewFunction:
      type: object
      required: [name, code]
      additionalProperties: false
      properties:
        name: {type: string}
        <<: &declared
          code: {type: string}
          metadata: {type: object}
          imports: {type: array, items: {type: [string, object]}}
          dependencies: *names
          triggers: *names
          key_dependencies: *names
          tags: *names
          examples: {type: array, items: {type: object, required: [arguments, expected]}}
    Revision:
      type: object
      minProperties: 1
      additionalProperties: false
      properties:
        version: {type: integer, minimum: 1, description: "The version that was edited. If another is active by now: 409"}
        <<: *declared
    NewRun:
      type: object
      required: [function]
      additionalProperties: false
      properties:
        function: {type: string}
        arguments: {type: object}
        queue: *queue
        strict: &strict {type: boolean, default: false, description: Stop at any change in the data}
    Request:
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text: {type: string}
        examples: {type: array, items: {type: [string, object]}, description: Each as "100 => 212"}
        effort: *effort
        wait: {type: boolean, default: true, description: "False answers 202 at once"}
        queue: *queue
        strict: *strict

    Evidence: {enum: [untested, checked, tested, confirmed]}
    Done: {type: object, required: [status], properties: {status: {const: success}}}
    Started:
      type: object
      required: [run_id, events]
      properties: {run_id: {type: string}, events: {type: string, description: Where to follow it}}
    File:
      type: object
      additionalProperties: false
      required: [name, size, url]
      properties:
        name: {type: string}
        size: {type: [integer, "null"], description: In bytes. Null if it was pruned or is on a worker's machine}
        url: {type: string}
    Hit:
      type: object
      required: [name, description, score]
      properties: {name: {type: string}, description: {type: string}, score: {type: number}}
    Parameters:
      type: array
      items: {type: object, required: [name, type], properties: {name: {type: string}, type: {type: string}}}
    Version:
      type: object
      additionalProperties: false
      required: [version, code, metadata, dependencies, created_date, input_parameters, output_parameters, triggers, is_active]
      properties:
        is_active: {type: boolean}
        <<: &version
          version: {type: integer}
          code: {type: string}
          metadata: {type: object}
          dependencies: *names
          created_date: {type: string}
          input_parameters: {$ref: "#/components/schemas/Parameters"}
          output_parameters: {$ref: "#/components/schemas/Parameters"}
          triggers: *names
    Function:
      type: object
      additionalProperties: false
      required: [name, version, code, metadata, dependencies, imports, created_date, input_parameters, output_parameters, triggers]
      properties:
        name: {type: string}
        imports: *names
        kind: {enum: [code, term, native]}
        evidence: {$ref: "#/components/schemas/Evidence"}
        tags: *names
        builtin: {type: boolean}
        parameters: {type: object, description: The JSON Schema of its arguments}
        <<: *version
    Log:
      type: object
      additionalProperties: false
      required: [id, function_name, message, timestamp, params, output, time_spent, parent_log_id, triggered_by_log_id, log_type]
      properties:
        id: {type: integer}
        function_name: {type: string}
        message: {type: string}
        timestamp: {type: string}
        params: {}
        output: {}
        time_spent: {type: number}
        parent_log_id: {type: [integer, "null"]}
        triggered_by_log_id: {type: [integer, "null"]}
        log_type: {enum: [started, success, error]}
        version: {type: [integer, "null"]}
        run_id: {type: string}
    Answer:
      type: object
      required: [answer, outcome, function, version, evidence, model_calls, tokens, run_id]
      properties:
        answer: {}
        outcome: {enum: [built, reused, answered]}
        function: {type: [string, "null"]}
        version: {type: [integer, "null"]}
        evidence: {type: [string, "null"]}
        arguments: {type: object}
        matched_by: {type: [string, "null"]}
        caveat: {type: string}
        model_calls: {type: integer}
        tokens: {type: integer}
        run_id: {type: string}
    Run:
      type: object
      required: [id, op, name, status, started, seconds, summary, error, model_calls, tokens, outcome, record]
      properties:
        id: {type: string}
        op: {type: string}
        name: {type: string}
        status: *status
        started: {type: number, description: Seconds since the epoch}
        seconds: {type: [number, "null"]}
        summary: {type: string}
        error: {type: string}
        model_calls: {type: integer}
        tokens: {type: integer}
        outcome: {type: [string, "null"]}
        record: {type: [string, "null"]}
        result: {description: Only when one run is asked for}
