-- What ./run demo does once the file is the table `patients`.
CREATE TABLE summary AS
SELECT odx_fit('audit', 'patients', (SELECT nullif(options, '') FROM settings)) AS json;
SELECT 'Note: ' || value FROM summary, json_each(summary.json, '$.notes');

CREATE TABLE scores AS SELECT * FROM odx_scores('audit');
SELECT printf('%s%d rows: %d flagged, %d not judged.', char(10), count(*), total(outlier),
              total(outlier IS NULL))
FROM scores;

.mode column --wrap 76 --wordwrap on
SELECT row, id, printf('%.1e', p_value) AS p_value, reason
FROM scores WHERE outlier ORDER BY scores.p_value, score DESC LIMIT 10;

CREATE TABLE page AS
SELECT writefile('build/demo.html', odx_report('audit', NULL, json_object('title', title)))
FROM settings;
